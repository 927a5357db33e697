"""What every benchmark shares: timers, and one row of the table for each measurement.

Times are CPU times, which other work on the computer changes little.
"""

import os
import re
import subprocess
import sys
import tempfile
import time

from worm_common.compiling.payback import SWITCH

HEADER = "| case | time | peer, and how many times slower | note |\n| --- | --- | --- | --- |"
# It reports its own peak, because the one that a parent is told starts from the parent's memory.
WEIGHED_COMMAND = """
import atexit, runpy, sys
atexit.register(lambda: sys.stderr.write(open("/proc/self/status").read()))
runpy.run_module("worm_bringup", run_name="__main__")
"""


def timed(work, *arguments, repeats=1, **options):
    """Return the least time [s] of so many calls, and the result."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        result = work(*arguments, **options)
        times.append(time.process_time() - started)
    return min(times), result


def run_command(*arguments, numba=None, cold=False):
    """Run `worm ARGUMENTS`, and return its time [s] and a note of its wall time and memory.

    The command decides whether it compiles, unless `numba` says. `cold` gives it an empty cache.
    """
    env = {name: value for name, value in os.environ.items() if name != SWITCH}
    env |= {} if numba is None else {SWITCH: str(int(numba))}
    command = [sys.executable, "-c", WEIGHED_COMMAND, *map(str, arguments)]
    with tempfile.TemporaryDirectory() as empty_cache:
        env |= {"XDG_CACHE_HOME": empty_cache} if cold else {}
        before = os.times()
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        _, _, user, system, wall = (
            now - then for now, then in zip(os.times(), before, strict=True)
        )
    if done.returncode not in (0, 1) or not done.stdout:
        raise RuntimeError(f"worm {arguments} failed: {done.stderr}")
    megabytes = int(re.search(r"VmHWM:\s*(\d+)", done.stderr)[1]) / 1024
    note = f"{wall:.1f} s of wall time, {megabytes:.0f} MB" + ", exit 1" * done.returncode
    return user + system, note


def report_command(case, *arguments, **options):
    seconds, note = run_command(*arguments, **options)
    report(case, seconds, note=note)


def report(case, seconds, peer=None, peer_seconds=None, note=""):
    """Print one Markdown row: our time and, beside a peer, how many times slower the peer is."""
    versus = f"{peer}: {peer_seconds:.3g} s, {peer_seconds / seconds:.3g}x" if peer else ""
    print(f"| {case} | {seconds:.3g} s | {versus} | {note} |", flush=True)


def run_parts(*parts):
    """Run the parts that the command line names, or else all."""
    names = [part.__name__ for part in parts]
    if unknown := set(sys.argv[1:]) - set(names):
        sys.exit(f"There is no part {min(unknown)}. Choose from {', '.join(names)}.")
    for part in parts:
        if part.__name__ in (sys.argv[1:] or names):
            part()


def again_without_numba(module, part):
    """Run a part of a benchmark as rosdep installs us, unless this process is already so."""
    from worm_common.compiling.decorators import JIT

    if JIT:
        command = [sys.executable, "-m", module, part]
        subprocess.run(command, env=os.environ | {SWITCH: "0"}, check=True)
