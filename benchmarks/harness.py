"""What every benchmark shares: timers, and one row of the table for each measurement."""

import os
import subprocess
import sys
import tempfile
import time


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
        env = os.environ | {"NUMBA_DISABLE_JIT": "0" if numba else "1"}
        if cold:
            env["XDG_CACHE_HOME"] = empty_cache
        command = [sys.executable, "-m", "worm_bringup", *map(str, arguments)]
        start = time.perf_counter()
        with subprocess.Popen(
            command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in (0, 1) or not output:
        raise RuntimeError(f"{command} failed")
    return seconds, usage.ru_maxrss / 1024, output


def report(case, seconds, peer=None, peer_seconds=None, note=""):
    """Print one Markdown row: our time and, beside a peer, how many times slower the peer is."""
    versus = f"{peer}: {peer_seconds:.3g} s, {peer_seconds / seconds:.3g}x" if peer else ""
    print(f"| {case} | {seconds:.3g} s | {versus} | {note} |", flush=True)
