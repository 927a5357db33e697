# A table for the paper's body, in m. A box 0.3 m tall stands on it at --place-at 0.5,0.85.
tables:
  - {x: [0.42, 1.1], top: 0.7, thickness: 0.04}
