"""Which mixes of gait, control law and manager `worm compare` runs, and their pictures."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from worm_bringup.scenario import Scenario
from worm_bringup.simulation import simulate
from worm_bringup.studies.batch import Case, Study, combinations
from worm_common.user_code import name_of

_MOST_DRAWN = 10


def cases(
    scenario: Scenario, parts: Mapping[str, Sequence[str]], ablation: bool
) -> dict[str, Case]:
    """Return named cases: every mix of the given `parts`, the ablation, or the two methods."""
    if any(parts.values()):
        own = {
            "gait": scenario.gait_name,
            "law": scenario.law_name,
            "manager": name_of(scenario.parts.manager or "null"),
        }
        mixes = combinations({f"parts.{part}": parts[part] or [own[part]] for part in own})
        return {
            ", ".join(mix[f"parts.{part}"] for part in own if parts[part]): mix for mix in mixes
        }

    def mix(
        gait: str, law: str, manager: str, stroke: float | None = scenario.pacing.max_stroke
    ) -> Case:
        chosen = {"parts.gait": gait, "parts.law": law, "parts.manager": manager}
        return chosen | {"pacing.max_stroke": str(stroke or "null"), "gait": "null"}

    paper, ours = mix("paper", "paper", "paper"), mix("wave", "feedforward", "predictive")
    if not ablation:
        return {"the paper's": paper, "ours": ours}
    short = scenario.robot.max_strain * scenario.robot.rest_length
    return {
        "the paper's": paper,
        "+ feed-forward": mix("paper", "feedforward", "paper"),
        "+ predictive manager": mix("paper", "feedforward", "predictive"),
        "+ wave, at the paper's stroke": mix("wave", "feedforward", "predictive", short),
        "+ longer stroke: ours": ours,
        "ours with the paper's law": mix("wave", "paper", "predictive"),
        "ours with the paper's manager": mix("wave", "feedforward", "paper"),
    }


def draw(study: Study, cases: Mapping[str, Case], folder: Path, animate: bool) -> None:
    from worm_bringup.pictures import animation, run
    from worm_common.plotting import literal

    results = {
        literal(name): simulate(study.scenario(case), trace=True)
        for name, case in list(cases.items())[:_MOST_DRAWN]
    }
    run.plot_side_by_side(results, folder / "compare.png")
    if animate:
        animation.animate(results, folder / "compare.gif")
