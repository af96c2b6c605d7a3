"""The paper's two looks inside the network: attention and occlusion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch

from conflictgis.analytics.forecast.convlstm.design import WINDOW_MONTHS
from conflictgis.analytics.forecast.convlstm.model import ConvLstmModel
from conflictgis.analytics.forecast.convlstm.network import each_month
from conflictgis.analytics.forecast.convlstm.training import as_tensor
from conflictgis.analytics.forecast.convlstm.windows import DEATHS, MISSING, Windows
from conflictgis.analytics.forecast.panel import Panel


@torch.no_grad()
def attention(model: ConvLstmModel, panel: Panel) -> pd.DataFrame:
    """Each input's mean weight over the raster and over the panel's whole years, counted back from its end."""
    windows, network = model.windows(panel), model.network
    means = []
    for origin in range(panel.last_month, panel.first_month + WINDOW_MONTHS - 2, -WINDOW_MONTHS):
        inputs = as_tensor(windows.inputs(windows.whole(origin))[:, None], network)
        weights = network.attention_weights(each_month(network.normalise, inputs))
        means.append(weights.mean(dim=(0, 1, 3, 4)).cpu().numpy())
    return pd.DataFrame(
        {"term": list(windows.channels), "subset": "attention", "value": np.mean(means, axis=0)}
    )


def occlusion(model: ConvLstmModel, panel: Panel, blocks: dict[int, Sequence[int]]) -> pd.DataFrame:
    """How forecast changes in each block correlate with those made with one input set to its median.

    The input is overwritten inside all blocks, or everywhere else. A low correlation marks an input that matters.
    """
    windows = model.windows(panel)
    members = {corner: np.isin(panel.unit_ids, gids) for corner, gids in blocks.items()}
    is_inside = np.any(list(members.values()), axis=0)

    def changes(seen: Windows) -> np.ndarray:
        return np.asarray(model.log_deaths(seen, panel.last_month) - seen.channels[DEATHS][-1])

    before = changes(windows)
    rows = []
    for name, series in windows.channels.items():
        if name == MISSING:
            continue
        for where, is_hidden in (("inside", is_inside), ("outside", ~is_inside)):
            hidden = np.where(is_hidden, np.nanmedian(series), series)
            after = changes(Windows(panel, {**windows.channels, name: hidden}))
            for corner, cells in members.items():
                with np.errstate(invalid="ignore", divide="ignore"):  # a constant forecast has no correlation
                    correlation = np.corrcoef(before[:, cells].ravel(), after[:, cells].ravel())[0, 1]
                rows.append((name, f"occluded {where}, block {corner}", correlation))
    return pd.DataFrame(rows, columns=["term", "subset", "value"])
