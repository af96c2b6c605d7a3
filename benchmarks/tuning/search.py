"""Choosing settings by a score, from a start that owes nothing to today's defaults."""

from collections.abc import Callable, Mapping, Sequence


def descend(choices: Mapping[str, Sequence[float]], loss: Callable[..., float]) -> dict[str, float]:
    """From the middle of each list, give each setting in turn its best value, until none moves."""
    losses: dict[tuple[float, ...], float] = {}

    def remembered(settings: dict[str, float]) -> float:
        if (key := tuple(settings.values())) not in losses:
            losses[key] = loss(**settings)
            print(
                f"  {losses[key]:.5f}", *(f"{name}={value:g}" for name, value in settings.items()), flush=True
            )
        return losses[key]

    best = {name: values[len(values) // 2] for name, values in choices.items()}
    previous = None
    while best != previous:
        previous = best
        for name, values in choices.items():
            best = min([best, *(best | {name: value} for value in values)], key=remembered)
    return best
