"""What a fit is asked for. Light to import, since the command line needs it."""

from dataclasses import dataclass, fields

from conflictgis.analytics.labels import short_name
from conflictgis.errors import UsageError

DEFAULT_FIT = "default"
METHOD_NAMES = {
    "ocsvm": "One-class SVM",
    "buffer": "Buffers",
    "kde": "Kernel density",
    "grid": "Grid cells",
    "h3": "H3 cells",
    "admin": "Admin units",
    "hull": "Convex hull",
    "svm": "Two-class SVM",
    "maxent": "MaxEnt",
}
CHOICES = {
    "grouping": ("dyad", "conflict", "type", "country", "event_type", "actor", "actor_1", "actor_2", "all"),
    "step": ("none", "year", "month", "day"),
    "method": tuple(METHOD_NAMES),
    "preset": ("default", "paper"),
    "dating": ("past", "smoothed"),
    "weights": ("damped", "raw", "equal"),
}


@dataclass(frozen=True)
class ZoneSettings:
    """The columns of conflict.zone_fit. Left empty, `weights`, `max_precision` and `dating` follow the preset."""

    source: str = "ged"
    grouping: str = "dyad"
    step: str = "year"
    method: str = "ocsvm"
    preset: str = "default"
    weights: str = ""
    max_precision: int = 0
    min_events: int = 10
    replicates: int = 0
    seed: int = 0
    trailing_days: int | None = None
    layer: str | None = None
    dating: str = ""
    km: float | None = None

    def __post_init__(self) -> None:
        is_paper = self.preset == "paper"
        object.__setattr__(self, "weights", self.weights or ("equal" if is_paper else "damped"))
        object.__setattr__(self, "max_precision", self.max_precision or (7 if is_paper else 3))
        is_smoothed = is_paper and self.trailing_days is None
        object.__setattr__(self, "dating", self.dating or ("smoothed" if is_smoothed else "past"))
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise UsageError(f"The {name} cannot be {value!r}. Choose from {', '.join(choices)}.")
        is_ocsvm, is_trailing = self.method == "ocsvm", self.trailing_days is not None
        mistakes = {
            "--max-precision runs from 1 to 7.": not 1 <= self.max_precision <= 7,
            "--min-events must be at least 1.": self.min_events < 1,
            "--seed cannot be negative.": self.seed < 0,
            "--bootstrap needs at least 2 replicates.": self.replicates == 1 or self.replicates < 0,
            "--bootstrap and --preset go with --method ocsvm.": not is_ocsvm
            and (self.replicates or is_paper),
            "--trailing needs at least 1 day.": self.trailing_days is not None and self.trailing_days < 1,
            "--trailing needs a --step of day, month or year.": is_trailing and self.step == "none",
            "--dating smoothed goes with --method ocsvm, and not with --trailing.": self.dating == "smoothed"
            and (is_trailing or not is_ocsvm),
            "--km is the radius of --method buffer, up to 1000.": self.km is not None
            and not (self.method == "buffer" and 0 < self.km <= 1000),
            "--method admin and --layer go together.": (self.method == "admin") != (self.layer is not None),
        }
        for message, is_made in mistakes.items():
            if is_made:
                raise UsageError(message)

    @property
    def is_recent(self) -> bool:
        """Whether dated zones are the default ones, from recent events."""
        return (self.dating, self.method, self.trailing_days) == ("past", "ocsvm", None)

    def usual_name(self) -> str:
        """`default` if only the step or the bootstrap is unusual; else a name made of what is."""
        usual = ZoneSettings(preset=self.preset, dating="past" if self.trailing_days else "")
        words = ["paper"] if self.preset == "paper" else []
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            if name not in ("step", "replicates", "seed") and value != getattr(usual, name):
                value = short_name(value) if name == "source" else value
                words.append(value if isinstance(value, str) else f"{name}_{value:g}")
        return "-".join(words) or DEFAULT_FIT
