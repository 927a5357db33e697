"""Wiring: scenarios, the closed loop without ROS, the `worm` command, and the launches."""

from pkgutil import extend_path

from worm_common.exports import on_first_use

# `msg` and `action` are generated, so from a checkout they are found only where they were built.
__path__ = extend_path(__path__, __name__)

__all__, __getattr__ = on_first_use(
    __name__,
    {
        "closed_loop.result": ["Result"],
        "scenario": ["Parts", "Scenario", "load_scenario"],
        "closed_loop.simulation": ["simulate"],
        "closed_loop.stepping": ["Simulation"],
    },
)
