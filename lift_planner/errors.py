"""Why there is no plan."""

from worm_common.errors import InfeasibleError


class NoLiftError(InfeasibleError):
    """`limited_by` is the name of the joint at fault, or else `balance`, `reach` or `floor`."""

    cause, verdict = "", ""

    def __init__(self, reason: str, limited_by: str) -> None:
        super().__init__(reason, limited_by)
        self.reason, self.limited_by = reason, limited_by

    def __str__(self) -> str:
        return f"{self.verdict}: {self.reason}"


class ImpossibleError(NoLiftError):
    """Every lift must pass some posture that breaks a limit."""

    cause, verdict = "impossible", "Impossible"


class GaveUpError(NoLiftError):
    """The planner found no lift, but one may exist."""

    cause, verdict = "gave_up", "The planner gave up"
