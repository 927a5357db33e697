links:
- joint: ankle
  mass: 9.6
  length: 0.463
  max_torque: 600.0
  range_deg:
  - 45.0
  - 110.0
  com: 0.18
  inertia: null
  max_speed_deg: 240.0
- joint: knee
  mass: 14.4
  length: 0.45
  max_torque: 500.0
  range_deg:
  - 0.0
  - 150.0
  com: 0.252
  inertia: null
  max_speed_deg: 240.0
- joint: waist
  mass: 36.0
  length: 0.416
  max_torque: 550.0
  range_deg:
  - -150.0
  - 20.0
  com: 0.392
  inertia: null
  max_speed_deg: 240.0
- joint: shoulder
  mass: 8.5
  length: 0.3
  max_torque: 400.0
  range_deg:
  - -210.0
  - 10.0
  com: 0.162
  inertia: null
  max_speed_deg: 240.0
- joint: elbow
  mass: 8.5
  length: 0.32
  max_torque: 400.0
  range_deg:
  - 0.0
  - 150.0
  com: 0.16
  inertia: null
  max_speed_deg: 240.0
heel: -0.06
toe: 0.2
margin: null
end_deg: []
version: 1
