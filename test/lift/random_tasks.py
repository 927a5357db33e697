"""Seeded tasks for a humanoid of any size: lifts overhead, onto furniture, and down from it."""

import sys
from pathlib import Path

from lift_planner import Scene, Start, Surface, Task
from lift_planner.body.solids import default_box

KINDS = ("overhead", "free stance", "onto a table", "onto a shelf", "lowering")
_INSTALLED = "lib/*/site-packages/cmeel.prefix/share/example-robot-data/robots"
ROBOT_DATA = next(Path(sys.prefix).glob(_INSTALLED), None)
REAL_ROBOTS = {
    "g1": ("g1_description/urdf/g1_29dof_rev_1_0.urdf", 4.0, 0.25),
    "talos": ("talos_data/robots/talos_reduced.urdf", 2.5, 0.35),
    "romeo": ("romeo_description/urdf/romeo_small.urdf", 1.0, 0.35),
}
"""Each one's URDF, the heaviest load [kg] that its arms bear with ease, and its lowest grip [m]."""


def random_job(random, body, kind, heaviest, lowest=0.0):
    """Return a payload, a start and a task. `lowest` [m] is the least height that it can grip."""
    size = body.height
    width, height = (side * random.uniform(0.7, 1.15) for side in default_box(body))
    payload = heaviest * random.uniform(0.1, 1.0)
    low = (body.toe + width / 2 + size * random.uniform(0.0, 0.08), max(height / 2, lowest))
    if kind in KINDS[:2]:
        x, z = low[0], low[1] + size * random.uniform(0.0, 0.4) * random.choice([0.2, 1.0])
        start = Start(load_at=(x, z)) if kind == "overhead" else Start(load_height=z)
        return payload, start, Task(box=(width, height))
    shelf = kind == "onto a shelf" or (kind == "lowering" and random.random() < 0.5)
    top = size * (random.uniform(0.45, 0.65) if shelf else random.uniform(0.3, 0.45))
    edge = size * random.uniform(0.15, 0.2)
    high = (edge + width * random.uniform(0.1, 0.5), top + height / 2)
    span = (edge, edge + 0.3 * size)
    if shelf:
        over = top + height + size * random.uniform(0.07, 0.15)
        scene = Scene(shelves=[Surface(span, top), Surface(span, over)])
    else:
        scene = Scene(tables=[Surface(span, top, thickness=0.02 * size)])
    first, last = (high, low) if kind == "lowering" else (low, high)
    start = Start(load_at=first, free_stance=random.random() < 0.3)
    return payload, start, Task(last, (width, height), scene)
