"""Which mixes of gait, control law and manager `worm compare` runs, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from worm_bringup.scenario import Scenario
from worm_bringup.studies.cases import Case, Study, combinations
from worm_common.settings.user_code import name_of

PAPERS, STAND_IN, OURS = "the paper's", "the paper's gait", "ours"
EQUAL_LINK_SPEED, EQUAL_POWER = "ours at equal link speed", "ours at equal power"
_NO_SERVOS = "The paper's law and manager need force drives, and this robot has servos."
_NO_CLAMPS = "The paper's method works no clamps."


@dataclass
class Comparison:
    """`notes` say where the cases are not what their names would suggest."""

    cases: dict[str, Case]
    notes: list[str] = field(default_factory=list)


def mixes(study: Study, parts: Mapping[str, Sequence[str]]) -> Comparison:
    """Return every mix of the given parts, with the scenario's own for the rest."""
    scenario = study.scenario({})
    own = {
        "gait": scenario.gait_name,
        "law": scenario.law_name,
        "manager": name_of(scenario.parts.manager or "null"),
    }
    cases = combinations({f"parts.{part}": parts[part] or [own[part]] for part in own})
    for case in cases:
        study.scenario(case)
    return Comparison(
        {", ".join(case[f"parts.{part}"] for part in own if parts[part]): case for case in cases}
    )


def ablation(study: Study) -> Comparison:
    """Add our parts to the paper's one by one, and leave each out."""
    scenario = study.scenario({})
    short = {"pacing.max_stroke": f"{scenario.robot.max_strain * scenario.robot.rest_length:.10g}"}
    ours = _mix(scenario, "wave", "feedforward", "predictive")
    cases = {
        PAPERS: _mix(scenario, "paper", "paper", "paper"),
        "+ feed-forward": _mix(scenario, "paper", "feedforward", "paper"),
        "+ predictive manager": _mix(scenario, "paper", "feedforward", "predictive"),
        "+ wave, at the paper's stroke": {**ours, **short},
        "+ longer stroke: ours": ours,
        "ours with the paper's law": _mix(scenario, "wave", "paper", "predictive"),
        "ours with the paper's manager": _mix(scenario, "wave", "feedforward", "paper"),
    }
    if scenario.robot.clamps:
        unfit, why = ["parts.gait", "parts.law", "parts.manager"], _NO_CLAMPS
    elif scenario.robot.drive == "position":
        unfit, why = ["parts.law", "parts.manager"], _NO_SERVOS
    else:
        return Comparison(cases)
    fit = {name: case for name, case in cases.items() if all(case[key] != "paper" for key in unfit)}
    return Comparison(fit, [f"{why} So {len(cases) - len(fit)} mixes are left out."])


def methods(study: Study) -> Comparison:
    """Return the paper's method, or as much of it as this robot and course allow, and ours."""
    scenario = study.scenario({})
    ours = {OURS: _mix(scenario, "wave", "feedforward", "predictive")}
    papers = {PAPERS: _mix(scenario, "paper", "paper", "paper")}
    stand_in = {STAND_IN: _mix(scenario, "paper", "feedforward", "predictive")}
    paced = f"`{STAND_IN}` is paced by our manager, as fast as the limits allow."
    if scenario.robot.clamps:
        return Comparison(ours, [f"{_NO_CLAMPS} So only ours is run."])
    if scenario.robot.drive == "position":
        return Comparison(stand_in | ours, [f"{_NO_SERVOS} {paced}"])
    if min(section.slope_deg for section in scenario.course.sections) <= 0.0:
        why = "The paper's manager has a frequency only for a climb."
        return Comparison(papers | ours | stand_in, [f"{why} {paced}"])
    return Comparison(papers | ours)


def _mix(scenario: Scenario, gait: str, law: str, manager: str) -> Case:
    """All cases name the same keys, since those are the columns of one table."""
    kept = {
        "pacing.max_stroke": scenario.pacing.max_stroke,
        "gait": None,
        "robot.max_link_speed": scenario.robot.max_link_speed,
        "pacing.max_speed": scenario.pacing.max_speed,
    }
    chosen = {"parts.gait": gait, "parts.law": law, "parts.manager": manager}
    return chosen | {key: "null" if value is None else str(value) for key, value in kept.items()}
