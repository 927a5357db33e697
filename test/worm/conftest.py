import pytest

from worm_bringup import load_scenario, simulate
from worm_common.compiling.decorators import JIT


@pytest.fixture(scope="session")
def run():
    """Simulate a built-in scenario, with overrides as `worm sim --set` takes them."""
    return lambda *overrides, source="ramp", trace=False: simulate(
        load_scenario(source, overrides), trace
    )


@pytest.fixture
def compiled():
    if not JIT:
        pytest.skip("minutes without numba; the same source runs in the other tests")
