"""Work that a command does on another core, while it goes on with its own."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def meanwhile(job: Callable[[], object]) -> Iterator[None]:
    """Do `job`, whose results are files, in a copy of this process. None outlives the block.

    If it fails there, it is done again here, so that its error is reported like any other.
    """

    def quietly() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            job()
        except BaseException:
            os._exit(1)

    helper = multiprocessing.get_context("fork").Process(target=quietly)
    helper.start()
    try:
        yield
        helper.join()
    finally:
        helper.kill()
        helper.join()
    if helper.exitcode:
        job()
