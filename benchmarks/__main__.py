"""Run every benchmark that this computer can: `make bench`. Nodes are timed if ROS 2 is sourced."""

import subprocess
import sys
from pathlib import Path

print(
    "| case | time | peer, and how many times slower | note |\n| --- | --- | --- | --- |",
    flush=True,
)
# Each in a process of its own, since a command's peak memory counts from its parent's.
for name in "crawl", "leg", "lift", "robustness":
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
