links:
- joint: ankle
  mass: 1.0
  length: 0.2
  max_torque: 20.0
  range_deg:
  - 30.0
  - 130.0
  com: 0.09
  inertia: 0.004
  max_speed_deg: 200.0
- joint: knee
  mass: 1.2
  length: 0.22
  max_torque: 18.0
  range_deg:
  - -10.0
  - 140.0
  com: null
  inertia: null
  max_speed_deg: 240.0
- joint: hüfte
  mass: 2.0
  length: 0.3
  max_torque: 15.0
  range_deg:
  - -170.0
  - 30.0
  com: 0.1
  inertia: null
  max_speed_deg: 240.0
heel: -0.05
toe: 0.12
margin: 0.01
end_deg:
- 88.0
- 2.0
- -2.0
version: 1
