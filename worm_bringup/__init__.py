"""Wiring: scenarios, the closed loop without ROS, the `worm` command, and the launches."""

from worm_common.exports import on_first_use

__all__, __getattr__ = on_first_use(
    __name__,
    {
        "result": ["Result"],
        "scenario": ["Parts", "Scenario", "load_scenario"],
        "simulation": ["simulate"],
        "stepping": ["Simulation"],
    },
)
