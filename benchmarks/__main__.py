"""`make bench`: time each feature through the library, the command and, with ROS 2, the node."""

import subprocess
import sys
import time
from importlib.util import find_spec

from benchmarks.harness import HEADER

names = ["worm.speed", "leg.speed", "lift.speed"]
if find_spec("rclpy") and find_spec("worm_bringup.msg"):
    names.append("ros.nodes")
else:
    print("The nodes are left out. To time them, source a workspace with this package built.\n")
print(HEADER, flush=True)
started = time.monotonic()
failed = [name for name in names if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"])]
print(f"\nThat took {(time.monotonic() - started) / 60:.1f} minutes.")
sys.exit(f"These failed: {', '.join(failed)}." if failed else 0)
