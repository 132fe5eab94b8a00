"""The scores that `evaluate` prints and a manifest stores."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scores:
    documents: int
    boundaries: int
    f1: float
    f1_low: float
    f1_high: float
    """With `f1_low`, the 95% percentile bootstrap interval over documents."""
    precision: float
    recall: float
    change_precision: float
    change_recall: float
    false_alarms: float | None
    """The share of documents without a change in which one was marked, if there are any."""

    @property
    def has_changes(self) -> bool:
        """Whether the truth holds a change. Without one, the macro precision is 0.5 or 1."""
        return self.change_recall > 0 or self.precision < 0.5
