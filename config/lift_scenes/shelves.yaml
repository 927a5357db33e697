# Two shelves for the paper's body, in m. A box 0.3 m tall stands on the lower at --place-at 0.5,1.25.
shelves:
  - {x: [0.4, 0.9], top: 1.1}
  - {x: [0.4, 0.9], top: 1.65}
