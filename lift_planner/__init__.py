"""Plan how a planar robot lifts a load: the paper's greedy method, and an optimal, timed one."""

from worm_common.exports import on_first_use

__all__, __getattr__ = on_first_use(
    __name__,
    {
        "body": ["PAPER_BODY", "Body", "Link", "load_body"],
        "capacity": ["Capacity", "find_capacity"],
        "check": ["check_trajectory"],
        "errors": ["GaveUpError", "ImpossibleError", "NoLiftError"],
        "model": ["Lifter"],
        "optimal": ["plan_lift"],
        "plan": ["Plan"],
        "rdk": ["plan_rdk"],
        "task": ["START_A", "START_B", "Pace", "Start"],
        "trajectory": ["Trajectory"],
    },
)
