# Where adaptive_controller is to steer, in place of the last route. worm_pilot checks that the
# body can turn it, so send `path` or `goal_pose` rather than this.
float64[] east                # [m] on the map
float64[] north               # [m]
float64 curvature             # [1/m] to the left, to keep for ever if there are no points
