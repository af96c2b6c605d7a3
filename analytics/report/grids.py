"""A figure for each pair of a distance and a span of days, as a coloured table."""

from typing import Any

import numpy as np
import pandas as pd


def draw_grid(axes: Any, shades: pd.DataFrame, texts: pd.DataFrame, is_marked: pd.DataFrame) -> None:
    """Red above 0 and blue below it. Marked cells get a frame and bold type."""
    from matplotlib.patches import Rectangle

    values = shades.to_numpy(float)
    # The darkest shades are left unused, so that black text can be read on all of them.
    limit = 1.6 * (np.abs(values[np.isfinite(values)]).max(initial=0) or 1)
    axes.imshow(values, cmap="RdBu_r", vmin=-limit, vmax=limit, origin="lower", aspect="auto")
    for (row, column), text in np.ndenumerate(texts.to_numpy()):
        is_bold = bool(is_marked.iloc[row, column])
        axes.text(column, row, text, ha="center", va="center", weight="bold" if is_bold else "normal")
        if is_bold:
            axes.add_patch(Rectangle((column - 0.47, row - 0.46), 0.94, 0.92, fill=False, linewidth=1.4))
    axes.set_xticks(range(shades.shape[1]), shades.columns)
    axes.set_yticks(range(shades.shape[0]), shades.index)
    axes.grid(False)
