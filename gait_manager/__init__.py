"""Which gait, and how fast: the paper's ranking and transition, and our predictive manager."""

from worm_common.exports import on_first_use

__all__, __getattr__ = on_first_use(
    __name__,
    {"ranking": ["rank_gaits"], "settings": ["FixedGait", "Pacing", "StepGait", "Transition"]},
)
