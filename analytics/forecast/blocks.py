"""The 5 by 5 blocks of cells that the occlusion analysis looks at, named by their south-west cells."""

from collections.abc import Sequence

import numpy as np

from conflictgis.analytics.forecast.panel import Panel
from conflictgis.earth import GRID_COLUMNS
from conflictgis.errors import UsageError

PAPER_CORNERS = (146546, 112038)  # around Lake Chad, and northern Mozambique
SIDE = 5


def choose_blocks(panel: Panel, corners: Sequence[int]) -> dict[int, Sequence[int]]:
    """Those asked for, else the paper's where the panel has them, else one on the last year's deadliest cell."""
    if not corners:
        deadliest = int(panel.unit_ids[panel.deaths[-12:].sum(axis=0).argmax()])
        corners = [gid for gid in PAPER_CORNERS if gid in panel.unit_ids] or [
            deadliest - SIDE // 2 * (GRID_COLUMNS + 1)
        ]
    offsets = [row * GRID_COLUMNS + column for row in range(SIDE) for column in range(SIDE)]
    blocks: dict[int, Sequence[int]] = {corner: [corner + offset for offset in offsets] for corner in corners}
    for corner, gids in blocks.items():
        if not np.isin(gids, panel.unit_ids).any():
            raise UsageError(f"The block whose south-west cell is {corner} holds none of the cells forecast.")
    return blocks
