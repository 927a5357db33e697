format: 1
method: wave
duration: 600.0
robot:
  segments: 3
  mass: 1.0
  stiffness: 10.0
  damping: 5.0
  rest_length: 1.0
  max_strain: 0.4
  max_actuator_force: 90.0
  max_spike_force: 100.0
  max_link_speed: null
  drive: force
  drive_lag: 0.03
  bristle_friction: null
  expected_friction: 0.0
  worst_slope_deg: 60.0
  joints: []
course:
  length: 0.5
  friction: 0.0
  slope_change: per_segment
  sections:
  - start: 0.0
    slope_deg: 30.0
  - start: 25.0
    slope_deg: 60.0
  - start: 50.0
    slope_deg: 30.0
sensors:
  rate: 100.0
  delay_samples: 1
  position_noise: 0.001
  velocity_noise: 0.01
  seed: 0
  spike_force: true
  imu: true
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
