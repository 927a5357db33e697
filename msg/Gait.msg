# The gait that gait_manager orders, at 20 Hz. It expires after 0.15 s.
std_msgs/Header header

float64 run                   # [s] when this run was started, or 0 for none
float64 pace                  # steps a second; 0 is the order to stop
float64 stroke                # [m] of a link's travel; in the paper's gait, half of that
float64 shift                 # [m] of the middle of the links' stroke from their rest length
int32 heading                 # 1, or -1 to go backward
bool flies                    # at times the body coasts

# A gait in steps:
int32 steps                   # in a period
int32 rows                    # of so many `steps` in `pattern`: one for all segments, or one for each
int32 spacing                 # steps by which each segment follows the one ahead, or 0 in a table
int32 lead_steps              # of `lead_in` for each segment, or 0 if there is none
int32 entry                   # the place in `pattern` at which the head then goes on
float64 pace_limit            # applies at once
float64 rise                  # [1/s^2], the most by which the pace grows
float64 fall                  # [1/s^2], and drops
int32 direction               # where the paper's resting set moves: 1 to the tail, -1 to the head
bool reshapes                 # a start from rest begins at `shape`, not where the gait stopped
bool at_period_end            # take effect only when the period ends
float64[] pattern             # a segment's advances in strokes, from a period's last step on; 0 is a rest
float64[] lead_in             # the same for whole periods that take a wave from rest into its `pattern`
float64[] shape               # [m] of each link
float64[] supports            # [m/s^2] that the body can gain in the next steps, by their number in a ring

# All links together:
int32 ends                    # segments that hold at each end, or 0 for a gait in steps
float64 link_speed            # [m/s]
float64 push                  # [m/s^2] of the links while an end holds
float64 turn                  # [m/s^2] while they reverse
float64 coasting              # [m/s^2] at which the body slows when nothing holds
float64 front_heavy           # the share by which the masses speed the body while links extend
