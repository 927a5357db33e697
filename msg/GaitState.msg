# Where reference_generator's gait stands. Its arrays run in the order of travel: item 0 leads.
int32 WAVE=0
int32 PAPER=1
int32 SINE=2

std_msgs/Header header

float64 run                   # [s] when this run was started, or 0 for none
int32 kind                    # one of the constants above
float64 rest_length           # [m]
float64 clamp_time            # [s], or 0 for spikes
int32 heading                 # 1, or -1 while it goes backward
float64 pace                  # steps a second
float64 stroke                # [m]
float64 shift                 # [m] of the middle of the links' stroke from their rest length
int32 steps                   # since the gait last stood still
int32 changes                 # of gait
int32 resting                 # segments, on average
float64[] lengths             # [m] of each link, once the advances below are complete

# A gait in steps:
int32 period_steps
int32 rows
int32 spacing
bool hops                     # the order's `supports` bound its pace
int32 periods
float64 phase                 # within the step, from 0 to 1
float64 pace_rate             # [1/s^2]
float64 target_pace
int32 direction
int32 offset                  # the place in `pattern` that the leading segment is at
float64[] pattern
int32 age                     # steps since it took up that pattern, as far as that matters to the others
int32 last_steps              # of the wave before, which those further back may still follow
int32 last_rows
bool leads_in                 # that wave is the order's lead-in, which all follow at once
float64 last_stroke           # [m]
float64[] last_pattern
float64[] advances            # [m] of each segment in this step
float64[] last_advances

# All links together:
int32 ends                    # segments that hold at each end
bool extending
float64 remaining             # [m] of this stroke, on the link that moves most
float64 link_speed            # [m/s] of that link
float64 body_speed            # [m/s]
float64 gearing               # the body's speed over that link's, while an end holds
float64 pause                 # [s] until the clamps have changed over
float64 closure               # of the clamps at the end that is to hold
bool released                 # they are opening for a flight
bool caught                   # this stroke begins with all clamps closed, to end a flight
