# A four-link desk robot on hobby servos, 0.44 m tall. Units: kg, m, N m and degrees.
version: 1
heel: -0.04
toe: 0.08
links:
  - joint: ankle
    mass: 0.15
    length: 0.11
    max_torque: 1.5
    range_deg: [30, 130]
  - joint: knee
    mass: 0.15
    length: 0.11
    max_torque: 1.5
    range_deg: [-10, 140]
  - joint: hip
    mass: 0.25
    length: 0.10
    max_torque: 1.0
    range_deg: [-150, 30]
    com: 0.06
  - joint: shoulder
    mass: 0.06
    length: 0.12
    max_torque: 0.6
    range_deg: [-170, 30]
    max_speed_deg: 180
