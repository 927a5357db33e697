format: 1
method: wave
duration: 120.0
robot:
  segments: 6
  mass: 0.1
  stiffness: 5.0
  damping: 0.2
  rest_length: 0.08
  max_strain: 0.3
  max_actuator_force: 10.0
  max_spike_force: 10.0
  max_link_speed: 0.1
  drive: position
  drive_lag: 0.04
  bristle_friction: null
  expected_friction: 0.3
  worst_slope_deg: 5.0
  joints: []
course:
  length: 0.02
  friction: 0.3
  slope_change: per_segment
  sections:
  - start: 0.0
    slope_deg: 0.0
sensors:
  rate: 100.0
  delay_samples: 1
  position_noise: 0.0002
  velocity_noise: 0.0
  seed: 0
  spike_force: false
  imu: false
plant:
  masses: null
  stiffness: null
  damping: null
  bristle_friction: null
faults: []
gait: null
pacing:
  max_stroke: null
  max_speed: null
tracking:
  tube: null
  kappa: null
  gamma: null
  sigma: null
  dwell: null
  initial_gain: null
transition:
  safety: 0.8
  clip: 0.99
  spike_gain: null
  actuator_gain: null
  spike_weight: 1.0
  actuator_weight: 1.0
  resting_counts: []
  gaits: []
parts:
  gait: null
  law: null
  manager: null
