# Our method on the paper's ramp. These are the defaults.
method: wave
course:
  length: 75
  sections:
    - {start: 0, slope_deg: 30}
    - {start: 25, slope_deg: 60}
    - {start: 50, slope_deg: 30}
