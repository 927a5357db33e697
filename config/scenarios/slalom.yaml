# `xl330` with a sixth servo that steers its head, seen by an overhead camera.
duration: 120
robot:
  segments: 6
  mass: 0.08                # an 18 g servo, its rack, the frame and a spike
  stiffness: 0              # a rack has no spring
  damping: 0
  link_friction: 0.3
  rest_length: 0.1
  max_strain: 0.3
  max_actuator_force: 15    # of 26 N at stall. It sets the servos' PWM Limit, to 58%
  no_load_speed: 0.124      # 58% of 103 rpm
  max_link_speed: 0.1
  max_spike_force: 20
  drive: position
  drive_lag: 0.04           # at the factory's Position P Gain
  expected_friction: 0.3
  worst_slope_deg: 5
  joints:                   # ratio is 1 / radius. offset is the link's length at count 2048
    - {name: link_1, ratio: 50, offset: 0.1}
    - {name: link_2, ratio: 50, offset: 0.1}
    - {name: link_3, ratio: 50, offset: 0.1}
    - {name: link_4, ratio: 50, offset: 0.1}
    - {name: link_5, ratio: 50, offset: 0.1}
  steering: {max_angle_deg: 45, max_rate_deg: 180}
sensors:
  rate: 50
  position_step: 0.0000307  # 4096 counts a turn
  position_noise: 0.00003
  velocity_noise: 0
  spike_force: false
  imu: false
course:
  friction: 0.3
  sections: [{start: 0, slope_deg: 0}]
  route: [                  # east and north. The bends have a radius of 0.4 m
    [0, 0], [0.3, 0], [0.404, 0.014], [0.5, 0.054], [0.583, 0.117],
    [0.646, 0.2], [0.686, 0.296], [0.726, 0.393], [0.79, 0.476], [0.873, 0.539],
    [0.969, 0.579], [1.073, 0.593], [1.176, 0.579], [1.273, 0.539], [1.356, 0.476],
    [1.419, 0.393], [1.459, 0.296], [1.499, 0.2], [1.563, 0.117], [1.645, 0.054],
    [1.742, 0.014], [1.845, 0], [1.949, 0.014], [2.045, 0.054], [2.128, 0.117],
    [2.192, 0.2], [2.232, 0.296], [2.272, 0.393], [2.335, 0.476], [2.418, 0.539],
    [2.515, 0.579], [2.618, 0.593], [2.722, 0.579], [2.818, 0.539], [2.901, 0.476],
    [2.965, 0.393], [3.005, 0.296], [3.045, 0.2], [3.108, 0.117], [3.191, 0.054],
    [3.287, 0.014], [3.391, 0], [3.891, 0]]
