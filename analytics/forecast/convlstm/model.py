"""The ConvLSTM as a forecasting model."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from conflictgis.analytics.forecast.convlstm.design import PAPER_STEPS, Schedule
from conflictgis.analytics.forecast.convlstm.network import Network
from conflictgis.analytics.forecast.convlstm.training import Trainer, as_tensor
from conflictgis.analytics.forecast.convlstm.windows import Windows, channels_of, measure_scales
from conflictgis.analytics.forecast.features import decay
from conflictgis.analytics.forecast.panel import Array, Panel
from conflictgis.analytics.forecast.prediction import Prediction

# Raise it with any change to the layers or their training, so that older checkpoints are not resumed.
CHECKPOINT_FORMAT = 1


class ConvLstmModel:
    def __init__(
        self, schedule: Schedule, variant: str, checkpoints: Path, seed: int, say: Callable[[str], None]
    ) -> None:
        self.schedule, self.variant, self.checkpoints = schedule, variant, checkpoints
        self.seed, self.say = seed, say

    def months_held_back(self, steps: Sequence[int]) -> int:
        outputs = max(PAPER_STEPS, *steps)
        return outputs + self.schedule.months_validated(outputs)

    def fit(self, panel: Panel, steps: Sequence[int]) -> None:
        self.steps, self.variables = list(steps), list(panel.variables)
        outputs = max(PAPER_STEPS, *steps)
        self.scales = None if self.schedule.is_paper else measure_scales(panel)
        windows = self.windows(panel)
        torch.manual_seed(self.seed)
        self.network = Network(
            len(windows.channels), outputs, self.schedule.dropout, self.variant == "attention"
        )
        if not self.schedule.is_paper:
            self.network.prepare_for_crops()
        self.network.to("cuda" if torch.cuda.is_available() else "cpu")
        trainer = Trainer(self.network, windows, outputs, self.schedule, self.seed)
        trainer.train(self._checkpoint(windows, outputs), self.say)

    def predict(self, panel: Panel, origins: Sequence[int]) -> Prediction:
        windows = self.windows(panel)
        log_deaths = np.stack([self.log_deaths(windows, origin) for origin in origins])
        # A mean of logarithms says nothing of the tail, so it is scaled by the deaths per unit of it of late.
        deaths, logs = (
            decay(series.sum(axis=1, keepdims=True), 12) for series in (panel.deaths, panel.log_deaths)
        )
        scale = (deaths / logs.clip(min=1e-4)).clip(min=1)[np.subtract(origins, panel.first_month), None]
        return Prediction(log_deaths, deaths=log_deaths.clip(min=0) * scale)

    def windows(self, panel: Panel) -> Windows:
        panel = replace(panel, variables={name: panel.variables[name] for name in self.variables})
        return Windows(panel, channels_of(panel, self.variant, self.scales))

    @torch.no_grad()
    def log_deaths(self, windows: Windows, origin: int) -> Array:
        """(step, cell), from one origin."""
        panel = windows.panel
        inputs = as_tensor(windows.inputs(windows.whole(origin))[:, None], self.network)
        output: Array = panel.raster.read(self.network(inputs)[0].cpu().numpy())[np.subtract(self.steps, 1)]
        if self.schedule.is_paper:
            output += panel.log_deaths[origin - panel.first_month]
            return output
        return output.clip(min=0)

    def _checkpoint(self, windows: Windows, outputs: int) -> Path:
        """Named after all that training depends on, so that other data or settings never resume it."""
        panel = windows.panel
        settings = (
            CHECKPOINT_FORMAT,
            self.schedule,
            self.variant,
            self.seed,
            outputs,
            list(windows.channels),
        )
        digest = hashlib.sha256(repr(settings).encode())
        for array in (panel.unit_ids, *windows.channels.values()):
            digest.update(np.ascontiguousarray(array, np.float32).data)
        return self.checkpoints / f"convlstm-{digest.hexdigest()[:16]}.pt"
