"""What every benchmark shares: timers, and one row of the table for each measurement."""

import os
import re
import subprocess
import sys
import tempfile
import time

# It reports its own peak, because the one that a parent is told starts from the parent's memory.
WEIGHED_COMMAND = """
import atexit, runpy, sys
atexit.register(lambda: sys.stderr.write(open("/proc/self/status").read()))
runpy.run_module("worm_bringup", run_name="__main__")
"""


def best_time(work, repeats=3):
    """Return the shortest wall time [s] of `work()` over `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_command(*arguments, numba=True, cold=False):
    """Run `worm ARGUMENTS` and return (wall time [s], peak memory [MB], standard output)."""
    with tempfile.TemporaryDirectory() as empty_cache:
        env = os.environ | {"WORM_COMPILE": str(int(numba))}
        if cold:  # the command then decides for itself
            env["XDG_CACHE_HOME"] = empty_cache
            del env["WORM_COMPILE"]
        command = [sys.executable, "-c", WEIGHED_COMMAND, *map(str, arguments)]
        start = time.perf_counter()
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        seconds = time.perf_counter() - start
    if done.returncode not in (0, 1) or not done.stdout:
        raise RuntimeError(f"worm {arguments} failed: {done.stderr}")
    return seconds, int(re.search(r"VmHWM:\s*(\d+)", done.stderr)[1]) / 1024, done.stdout


def report(case, seconds, peer=None, peer_seconds=None, note=""):
    """Print one Markdown row: our time and, beside a peer, how many times slower the peer is."""
    versus = f"{peer}: {peer_seconds:.3g} s, {peer_seconds / seconds:.3g}x" if peer else ""
    print(f"| {case} | {seconds:.3g} s | {versus} | {note} |", flush=True)
