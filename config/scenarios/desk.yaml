# A six-segment desk robot on position servos, with no sensor but the servos' own.
duration: 120
robot:
  segments: 6
  mass: 0.1
  stiffness: 5
  damping: 0.2
  rest_length: 0.08
  max_strain: 0.3
  max_actuator_force: 10
  max_spike_force: 10
  max_link_speed: 0.1
  drive: position
  drive_lag: 0.04
  expected_friction: 0.3
  worst_slope_deg: 5
sensors: {rate: 100, position_noise: 0.0002, velocity_noise: 0, spike_force: false, imu: false}
course: {length: 1, friction: 0.3, sections: [{start: 0, slope_deg: 0}]}
