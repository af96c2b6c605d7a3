"""Where a territory's border would lie if its events were misplaced by more than they say.

Such errors spread a zone outward, in every resample alike. The events cannot tell that from fighting which thins out
towards the border, so the bounds allow for both. However wide the errors, the density at a straight border stays at
half its height inside. Where the edge is sharp, that line is the border, and so it costs exact events little.
"""

from collections.abc import Iterator

import numpy as np

from conflictgis.analytics.zones.events import Events
from conflictgis.analytics.zones.kernel import Kernel
from conflictgis.analytics.zones.model import ZoneModel, merge_events
from conflictgis.analytics.zones.tuning import as_sample, variety_of

# The height inside is this quantile of the density at the events. benchmarks/tuning/zones.py chose it.
PLATEAU = 0.99
SAMPLED_EVENTS = 1000


def cores(draws: Iterator[Events], kernel: Kernel) -> list[ZoneModel]:
    """For the events and then each replicate, a density that is 1 at half the events' plateau."""
    events = next(draws)
    sample = events[np.arange(0, len(events), len(events) // SAMPLED_EVENTS + 1)]
    plateau = float(np.quantile(_density(events, kernel, 1).score(sample), PLATEAU))
    # Events that err each their own way never meet at one spot, so repeated places rule such errors out.
    cut = plateau / 2 * as_sample(variety_of(events))
    # A cut under what one event gives would leave nothing out.
    return [_density(draw, kernel, cut) for draw in (events, *draws)] if cut > 1 else []


def _density(events: Events, kernel: Kernel, cut: float) -> ZoneModel:
    return ZoneModel(kernel, 1, *merge_events(events, kernel, np.full(len(events), 1 / cut)))
