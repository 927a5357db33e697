"""Each process of each machine is killed and frozen once. benchmarks.ros.hardware repeats it."""

import pytest

pytest.importorskip("launch_ros")

from faults.injector import SIGNALS
from faults.leg import LegInjector
from faults.lift import LiftInjector
from faults.worm import WormInjector


@pytest.mark.parametrize("machine", [WormInjector, LegInjector, LiftInjector])
def test_a_dead_or_frozen_process_leaves_the_machine_safe_and_still(tmp_path, machine):
    with machine(tmp_path) as rig:
        for victim in rig.victims:
            for number in SIGNALS:
                trial = rig.trial(victim, number, phase=0.5)
                assert trial.passed, (victim, number, trial)
