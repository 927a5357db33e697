"""A missing library, an unwritable home or a damaged cache is never a traceback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from worm_common.compiling.decorators import JIT
from worm_common.errors import InputError
from worm_common.extras import import_extra

ROOT = Path(__file__).parents[2]
needs_numba = pytest.mark.skipif(not JIT, reason="only numba keeps a cache")
SQUARE = """
from worm_common.compiling.decorators import compiled

@compiled
def square(x):
    return x * x

print(square(3), sum(square.stats.cache_hits.values()))
"""


@pytest.fixture
def square(tmp_path):
    """Run a compiled function in a new process. Return its value and its hits in the cache."""
    (tmp_path / "square.py").write_text(SQUARE)

    def run(home):
        env = {name: value for name, value in os.environ.items() if name != "XDG_CACHE_HOME"}
        env |= {"HOME": str(home), "TMPDIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
        done = subprocess.run(
            [sys.executable, tmp_path / "square.py"], env=env, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return tuple(map(int, done.stdout.split()))

    return run


@needs_numba
def test_a_damaged_cache_is_built_again(square, tmp_path):
    assert square(tmp_path) == (9, 0)
    (index,), (code,) = tmp_path.rglob("*.nbi"), tmp_path.rglob("*.nbc")
    index.write_bytes(b"")
    assert square(tmp_path) == (9, 0)
    whole = code.read_bytes()
    code.write_bytes(whole[:500] + bytes(500) + whole[1000:])
    assert [square(tmp_path), square(tmp_path)] == [(9, 0), (9, 1)]


@needs_numba
def test_with_no_home_the_cache_is_in_a_temporary_folder_that_only_we_can_write(square, tmp_path):
    home = tmp_path / "square.py" / "home"  # not even root can write below a file
    assert [square(home), square(home)] == [(9, 0), (9, 1)]
    next(tmp_path.glob("worm_bringup-cache-*")).chmod(0o777)
    assert square(home) == (9, 0)


def test_ctrl_c_while_an_installed_program_loads_is_no_traceback(tmp_path):
    template = (ROOT / "resource/program.py.in").read_text()
    program = tmp_path / "worm"
    program.write_text(template.replace("@module@", "cli.main").replace("@function@", "main"))
    (tmp_path / "click.py").write_text("raise KeyboardInterrupt")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, program], capture_output=True, env=environment)
    assert (done.returncode, done.stderr) == (130, b"")


def test_a_missing_extra_says_what_to_install():
    assert import_extra("os.path", "This") is os.path
    with pytest.raises(InputError, match=r"^Flying needs no_wings, .* pip install no_wings$"):
        import_extra("no_wings.left", "Flying")


@pytest.mark.parametrize(
    ("library", "arguments"),
    [
        ("rosbags", ("report", "test/released/recording")),
        ("ezdxf", ("leg", "fit", "example", "--out", "out/never_made")),
    ],
)
def test_a_command_without_its_extra_is_exit_2_and_one_line(library, arguments):
    hide = f"import sys; sys.modules['{library}'] = sys.modules['rosbag2_py'] = None"
    code = f"{hide}; from worm_bringup.cli.main import main; main()"
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"pip install {library}" in done.stderr
