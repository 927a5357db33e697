"""Plan how a planar robot lifts a load: the paper's greedy method, and an optimal, timed one."""

from lift_planner.body import PAPER_BODY, Body, Link, load_body
from lift_planner.capacity import Capacity, find_capacity
from lift_planner.check import check_trajectory
from lift_planner.errors import GaveUpError, ImpossibleError, NoLiftError
from lift_planner.model import Lifter
from lift_planner.optimal import plan_lift
from lift_planner.plan import Plan
from lift_planner.rdk import plan_rdk
from lift_planner.task import START_A, START_B, Pace, Start
from lift_planner.trajectory import Trajectory

__all__ = [
    "PAPER_BODY",
    "START_A",
    "START_B",
    "Body",
    "Capacity",
    "GaveUpError",
    "ImpossibleError",
    "Lifter",
    "Link",
    "NoLiftError",
    "Pace",
    "Plan",
    "Start",
    "Trajectory",
    "check_trajectory",
    "find_capacity",
    "load_body",
    "plan_lift",
    "plan_rdk",
]
