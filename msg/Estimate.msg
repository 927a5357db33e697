# What adaptive_controller knows of the worm and its ground, at 20 Hz.
# Segment 0 is the head. Link j joins segments j - 1 and j, and is item j - 1 of a link array.
std_msgs/Header header

bool active                   # the controller is commanding the drives
bool settled                  # no link is moving
string problem                # why it cannot start, or empty
float64 measured_at           # [s] of the last sound reading, or 0 if there has been none
float64 source                # differs for each process; the positions count from its start

float64 head_position         # [m] along the ground
float64 head_x                # [m]
float64 head_y                # [m]
float64 head_z                # [m]
float64 yaw                   # [rad] by odometry
float64 bank                  # [rad] by which the ground rises to the head's left

float64 friction              # with no IMU, the slope counts as friction too
float64 stiffness             # [N/m]
float64 damping               # [N s/m]
float64 link_friction         # [N]
float64 force_lag             # [s]
float64 drive_lag             # [s] of position servos
float64 bristle_friction      # as stated, or as low as slipping has shown
float64 backlash              # [m] as stated, or as much as the spikes' jolts have shown
float64 friction_doubt        # a standard deviation, as are the next two
float64 model_doubt           # of a predicted force, as a share of it
float64 lag_doubt             # [s]

float64 error                 # the peak of the error norm since the last estimate
float64 spike_peak            # [N] over the same time
float64 gain
float64 lateness              # [s] that a busy computer adds to the loop
int32 worst_link              # the one that is furthest from its reference
int32 suspect_actuator        # one that the worm is stopping to test, or 0
int32 failed_actuator         # the same, once it has failed that test
bool overloaded               # the paper's gain has grown past all use

# On a worm that steers:
float64 east                  # [m], the head on the map
float64 north                 # [m]
float64 map_yaw               # [rad]
float64 way_left              # [m] to the end of the route
float64 route_error           # [m] to its left
bool off_route                # so far that the steering or the pose must be wrong
float64 curvature_ahead       # [1/m], the sharpest that is near
float64 curvature_change      # [1/m^2], the quickest
float64 sweep                 # [rad] through which the whole of the present bend turns
float64 turned                # [rad] by all links together, either way, since the start
float64 swept                 # [m^2] of ground that they have swept in doing so

# For each segment:
float64[] masses              # [kg]
float64[] slope_sines
float64[] slope_cosines
float64[] drag_offsets        # [N] that moving it takes beyond what slope and friction say
float64[] spike_forces        # [N]
bool[] loose_spikes           # it is in doubt, and counts as holding nothing
bool[] failed_spikes          # it then failed its test
float64[] openings            # of its clamp as commanded, from 0 to 1; empty with spikes
float64[] gearings            # its speed over the head's, while no link moves

# For each link:
float64[] lengths             # [m]
float64[] actuator_forces     # [N], positive to contract
float64[] actuator_impulses   # [N s], the integral of |force| since the start
float64[] bends               # [rad] from the segment ahead; the first is the steering angle
float64[] bend_cosines
