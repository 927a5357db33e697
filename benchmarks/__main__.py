"""Run every benchmark that this computer can: `make bench`. Nodes are timed if ROS 2 is sourced."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

names = ["crawl", "leg", "lift", *["nodes"] * bool(find_spec("rclpy")), "robustness"]
print("| case | time | peer, and how many times slower | note |")
print("| --- | --- | --- | --- |", flush=True)
for name in names:
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
