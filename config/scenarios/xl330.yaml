# Six segments on five Dynamixel XL330-M288 servos at 5 V, with racks and pinions of 20 mm radius.
# The drives follow from the datasheet. Masses and frictions are guesses: measure your own.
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
sensors:
  rate: 50
  position_step: 0.0000307  # 4096 counts a turn
  position_noise: 0.00003
  velocity_noise: 0
  spike_force: false
  imu: false
course: {length: 1, friction: 0.3, sections: [{start: 0, slope_deg: 0}]}
