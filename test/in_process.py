"""The `worm` command inside the test's own process, which spares a second of imports a call."""

import contextlib
import io
import signal
import subprocess
import warnings
from unittest import mock

from worm_bringup.cli.main import main


def worm(*arguments):
    """Return what `subprocess.run` would. Warnings count as standard error, as a user sees them."""
    words, out, err = ["worm", *map(str, arguments)], io.StringIO(), io.StringIO()
    on_terminate = signal.getsignal(signal.SIGTERM)
    with (
        mock.patch("sys.argv", words),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            main()
        except SystemExit as end:
            code = end.code or 0
        finally:
            signal.signal(signal.SIGTERM, on_terminate)
    errors = err.getvalue() + "".join(f"{each.message}\n" for each in caught)
    return subprocess.CompletedProcess(words, code, out.getvalue(), errors)
