"""Training that can be stopped at any time and resumes to the same result."""

import math
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from conflictgis.analytics.forecast.convlstm.design import PAPER_EPOCHS, WINDOW_MONTHS, Schedule
from conflictgis.analytics.forecast.convlstm.network import Network
from conflictgis.analytics.forecast.convlstm.windows import Crop, Windows

VALIDATION_BATCHES = 12
WARM_UP_UPDATES = 20


def as_tensor(array: Any, network: Network) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32, device=network.mix.weight.device)


class Trainer:
    def __init__(self, network: Network, windows: Windows, steps: int, schedule: Schedule, seed: int) -> None:
        self.network, self.windows, self.steps = network, windows, steps
        self.schedule, self.seed = schedule, seed
        panel = windows.panel
        last_fitted = panel.last_month - schedule.months_validated(steps)
        self.origins = np.arange(panel.first_month + WINDOW_MONTHS - 1, last_fitted - steps + 1)
        self.validation_origins = np.arange(last_fitted, panel.last_month - steps + 1)
        self.updates_per_epoch = math.ceil(len(self.origins) / schedule.batch)
        self.updates = schedule.updates or PAPER_EPOCHS * self.updates_per_epoch
        self.optimiser: torch.optim.Optimizer = (
            torch.optim.RMSprop(network.parameters(), schedule.learning_rate, alpha=0.9, eps=1e-7)
            if schedule.is_paper
            else torch.optim.Adam(network.parameters(), schedule.learning_rate)
        )

    def train(self, checkpoint: Path, say: Callable[[str], None]) -> None:
        """Leave the network with the weights that did best on the validation months, else with the last."""
        state: dict[str, Any] = {"update": 0, "best_loss": math.inf, "checks_since_best": 0}
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location="cpu", weights_only=True)
            self.network.load_state_dict(state["network"])
            self.optimiser.load_state_dict(state["optimiser"])
            say(f"Resuming after update {state['update']} from {checkpoint}")
        while state["update"] < self.updates and state["checks_since_best"] < self.schedule.patience:
            end = min(state["update"] + self.schedule.check_every, self.updates)
            losses = [self._update(update) for update in range(state["update"], end)]
            message = f"Update {end} of {self.updates}: training MSE {np.mean(losses):.4f}"
            # Without validation months, each check counts as better than the one before.
            loss = self._validation_loss() if self.schedule.validation_months else -end
            if not np.isfinite([loss, *losses]).all():
                raise ArithmeticError(f"Training diverged before update {end}")
            state["checks_since_best"] += 1
            if loss < state["best_loss"]:
                state.update(best_loss=loss, best=deepcopy(self.network.state_dict()), checks_since_best=0)
            state.update(update=end, network=self.network.state_dict(), optimiser=self.optimiser.state_dict())
            _save(state, checkpoint)
            say(f"{message}, validation MSE {loss:.4f}" if self.schedule.validation_months else message)
        self.network.load_state_dict(state["best"])
        self.network.eval()

    def _update(self, update: int) -> float:
        # Each update has its own seed, so a resumed run draws what an unbroken one would.
        random = np.random.default_rng([self.seed, 1, update])
        torch.manual_seed(int(random.integers(2**31)))
        epoch, position = divmod(update, self.updates_per_epoch)
        order = np.random.default_rng([self.seed, 2, epoch]).permutation(self.origins)
        origins = order[position * self.schedule.batch :][: self.schedule.batch]
        self.network.train()
        if not self.schedule.is_paper:
            # A few crops of rare events give statistics too noisy to normalise by.
            self.network.normalise.eval()
            share = min(1, (update + 1) / WARM_UP_UPDATES) * (1 - update / self.updates)
            self.optimiser.param_groups[0]["lr"] = self.schedule.learning_rate * share
        self.optimiser.zero_grad()
        loss = self._loss([self._crop(origin, random) for origin in origins.tolist()])
        loss.backward()  # type: ignore[no-untyped-call]
        if not self.schedule.is_paper:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 0.5)
        self.optimiser.step()
        return loss.item()

    @torch.no_grad()
    def _validation_loss(self) -> float:
        self.network.eval()
        random = np.random.default_rng([self.seed, 3])
        batches = random.choice(self.validation_origins, (VALIDATION_BATCHES, self.schedule.batch))
        losses = [
            self._loss([self._crop(origin, random) for origin in batch]).item() for batch in batches.tolist()
        ]
        return float(np.mean(losses))

    def _crop(self, origin: int, random: np.random.Generator) -> Crop:
        side = self.schedule.crop
        return self.windows.whole(origin) if side is None else self.windows.random_crop(origin, side, random)

    def _loss(self, crops: list[Crop]) -> Tensor:
        windows, network = self.windows, self.network
        output: Tensor = network(as_tensor(np.stack([windows.inputs(crop) for crop in crops], 1), network))
        levels = as_tensor(np.stack([windows.log_deaths(crop, self.steps) for crop in crops]), network)
        if self.schedule.is_paper:
            return (output - (levels[:, 1:] - levels[:, :1])).square().mean()
        is_cell = as_tensor(np.stack([windows.is_cell[c.rows, c.columns] for c in crops]), network)
        return ((output - levels[:, 1:]).square().mean(dim=1) * is_cell).sum() / is_cell.sum()


def _save(state: dict[str, Any], checkpoint: Path) -> None:
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    unfinished = checkpoint.with_suffix(".part")
    torch.save(state, unfinished)
    unfinished.replace(checkpoint)
