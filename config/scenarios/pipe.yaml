# A pipe crawler on clamps and servos. It goes along, up and down with a tether, and backs out.
duration: 300
robot:
  segments: 4
  mass: 0.15
  stiffness: 0
  damping: 0.5
  rest_length: 0.08
  max_strain: 0.3
  max_actuator_force: 20
  max_spike_force: 25
  max_link_speed: 0.15
  drive: position
  anchor: clamp
  clamp_time: 0.05
  preload: 0.5
  tether_drag: 0.5
  expected_friction: 0.3
  worst_slope_deg: 90
sensors: {rate: 100, position_noise: 0.0002, velocity_noise: 0}
course:
  length: 2
  friction: 0.3
  and_back: true
  sections:
    - {start: 0, slope_deg: 0}
    - {start: 0.3, slope_deg: 90}
    - {start: 0.8, slope_deg: 0, friction: 0.15}
    - {start: 1.2, slope_deg: -90}
    - {start: 1.7, slope_deg: 0}
