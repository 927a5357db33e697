# The sensors as adaptive_controller reads them, matched in time and in the model's units.
std_msgs/Header header

float64 slope                 # [rad] at the head
bool has_rates
float64 lateness              # [s] by which the answer will miss its place in the drives' cycle
float64[] lengths             # [m] of each link
float64[] rates               # [m/s]
float64[] spike_forces        # [N] at each segment

# On a worm that steers:
float64 steering              # [rad] to the left
float64 bank                  # [rad] by which the ground rises to the head's left
float64 yaw                   # [rad], the IMU's, from any zero; or NaN
float64 fix_time              # [s] when the pose sensor last saw the head
float64 fix_east              # [m]
float64 fix_north             # [m]
float64 fix_yaw               # [rad]
