"""Run every benchmark that this computer can: `make bench`. Nodes are timed if ROS 2 is sourced."""

import subprocess
import sys
from importlib.util import find_spec

names = ["worm.speed", "leg", "lift.speed", "worm.robustness"]
names += ["ros.nodes"] * bool(find_spec("rclpy"))
print("| case | time | peer, and how many times slower | note |")
print("| --- | --- | --- | --- |", flush=True)
for name in names:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
