format: 1
method: paper
duration: 0.05
robot:
  segments: 4
  mass:
  - 0.5
  - 0.6
  - 0.7
  - 0.8
  stiffness: 12.0
  damping: 4.0
  rest_length: 0.5
  max_strain: 0.3
  max_actuator_force: 70.0
  max_spike_force: 80.0
  max_link_speed: 3.0
  drive: force
  drive_lag: 0.02
  bristle_friction: 4.0
  expected_friction: 0.1
  worst_slope_deg: 40.0
  joints:
  - name: m1
    sign: -1
    ratio: 200.0
    offset: 0.08
  - name: m2
    sign: 1
    ratio: 100.0
    offset: 0.0
  - name: m3
    sign: 1
    ratio: 1.0
    offset: 0.5
course:
  length: 9.0
  friction: 0.05
  slope_change: together
  sections:
  - start: 0.0
    slope_deg: 10.0
  - start: 3.0
    slope_deg: 20.0
sensors:
  rate: 250.0
  delay_samples: 2
  position_noise: 0.002
  velocity_noise: 0.02
  seed: 7
  spike_force: false
  imu: false
plant:
  masses:
  - 0.55
  - 0.65
  - 0.75
  - 0.85
  stiffness: 11.0
  damping: 4.5
  bristle_friction: 3.0
faults:
- time: 10.0
  spike: 3
  actuator: null
- time: 12.0
  spike: null
  actuator: 2
gait:
  resting:
  - 1
  direction: r
  frequency: 0.147
pacing:
  max_stroke: 0.1
  max_speed: 0.4
tracking:
  tube: 0.04
  kappa: 1.5
  gamma: 400.0
  sigma: 0.3
  dwell: 2.0
  initial_gain: 5.0
transition:
  safety: 0.7
  clip: 0.95
  spike_gain: 0.01
  actuator_gain: 0.02
  spike_weight: 2.0
  actuator_weight: 3.0
  resting_counts:
  - 1
  - 2
  gaits:
  - resting:
    - 0
    direction: l
  - resting:
    - 0
    - 1
    direction: r
parts:
  gait: paper
  law: paper
  manager: paper
