"""Plan how a standing robot lifts a load: the paper's greedy method, and an optimal, timed one."""

from worm_common.exports import on_first_use

__all__, __getattr__ = on_first_use(
    __name__,
    {
        "body.body": ["PAPER_BODY", "Body", "load_body"],
        "body.joints": ["JointMap"],
        "body.model": ["Lifter"],
        "body.parts": ["Link"],
        "body.urdf.reduce": ["import_urdf"],
        "errors": ["GaveUpError", "ImpossibleError", "NoLiftError"],
        "paper.rdk": ["plan_rdk"],
        "planning.capacity": ["Capacity", "find_capacity"],
        "planning.check": ["check_trajectory"],
        "planning.optimal": ["plan_lift"],
        "planning.plan": ["Plan"],
        "task.scene": ["Scene", "Surface", "load_scene"],
        "task.task": ["START_A", "START_B", "Pace", "Start", "Task"],
        "replay.verify": ["verify_plan"],
        "trajectory": ["Trajectory"],
    },
)
