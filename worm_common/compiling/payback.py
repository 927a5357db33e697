"""Whether a command compiles: only once the time that it saves outweighs the time that it takes.

Machine code in the cache is always used. Without it, a command runs as plain Python until this job
and the earlier plain ones together would take longer than compiling does.
"""

import contextlib
import os
import time
from collections.abc import Iterator, Mapping

from worm_common.compiling.cache import code_folder

SWITCH = "WORM_COMPILE"
"""The variable that the user may set to 1 or 0. Unset, the library and the nodes compile."""


def run_plain() -> None:
    """Do not compile, unless the user says so. Call this before any kernel is imported."""
    os.environ.setdefault(SWITCH, "0")


@contextlib.contextmanager
def compiling_if_repaid(compile_times: Mapping[str, float], plain_time: float) -> Iterator[None]:
    """Decide for this process and its children. Enter this before any kernel is imported.

    `compile_times` [s] are of the kernels that the job calls, as `module.function`.
    `plain_time` [s] is roughly what the job takes without them.
    """
    missing = [name for name in compile_times if not _is_cached(name)]
    folder = code_folder(missing[0].rpartition(".")[0]) if missing else None
    tally, spent = folder and folder / "plain_seconds", 0.0
    with contextlib.suppress(OSError, ValueError):
        spent = float(tally.read_bytes()) if tally else 0.0
    if spent + plain_time < sum(compile_times[name] for name in missing):
        run_plain()
    started, started_cpu = time.monotonic(), _cpu_time()
    yield
    if tally and os.environ.get(SWITCH) == "0":
        # Neither a busy computer nor a second core makes compiling cheaper.
        spent += min(time.monotonic() - started, _cpu_time() - started_cpu)
        with contextlib.suppress(OSError):
            tally.write_text(f"{spent:.3f}")


def _is_cached(name: str) -> bool:
    module, _, function = name.rpartition(".")
    folder = code_folder(module)
    return bool(folder and any(folder.glob(f"*.{function}-*.nbc")))


def _cpu_time() -> float:
    return sum(os.times()[:4])  # ours, and that of the children that have ended
