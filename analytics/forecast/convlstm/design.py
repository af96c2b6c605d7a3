"""The ConvLSTM's settings: the default schedule, and the paper's."""

from dataclasses import dataclass

WINDOW_MONTHS = 12
PAPER_STEPS = 7
VARIANTS = ("standard", "single", "expanded", "attention")


@dataclass(frozen=True)
class Schedule:
    """How the network is trained. The layers are the paper's under any schedule."""

    updates: int | None = 1000  # None: 75 passes over the windows
    batch: int = 4
    crop: int | None = 20  # cells a side; None: the whole raster
    learning_rate: float = 0.005
    dropout: float = 0.0
    check_every: int = 100
    validation_months: int = 24  # 0: no early stopping
    patience: int = 4
    # The paper's choices that suit only a long run: raw inputs, the change as output, RMSprop, padding in the loss.
    is_paper: bool = False

    def months_validated(self, outputs: int) -> int:
        """More steps need more months, to leave as many origins to validate on."""
        return self.validation_months + outputs - PAPER_STEPS if self.validation_months else 0


PAPER_EPOCHS = 75
PAPER_SCHEDULE = Schedule(
    updates=None,
    batch=8,
    crop=None,
    learning_rate=0.001,
    dropout=0.2,
    check_every=5,
    validation_months=0,
    is_paper=True,
)
