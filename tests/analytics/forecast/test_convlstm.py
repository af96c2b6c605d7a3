from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import correlate2d

torch = pytest.importorskip("torch")

from conflictgis.analytics.forecast.blocks import choose_blocks  # noqa: E402
from conflictgis.analytics.forecast.convlstm import explain, network  # noqa: E402
from conflictgis.analytics.forecast.convlstm.design import PAPER_SCHEDULE, Schedule  # noqa: E402
from conflictgis.analytics.forecast.convlstm.model import ConvLstmModel  # noqa: E402
from conflictgis.analytics.forecast.inputs import PAPER_VARIABLES  # noqa: E402
from tests.analytics.forecast.synthetic import GIDS, rewritten_after, world  # noqa: E402

STEPS = range(2, 8)
BRIEF = Schedule(updates=4, batch=1, crop=4, check_every=2, validation_months=8)


@pytest.fixture(autouse=True)
def cheap(monkeypatch):
    torch.set_num_threads(1)
    monkeypatch.setattr("conflictgis.analytics.forecast.convlstm.training.VALIDATION_BATCHES", 2)


def fitted(panel, folder, schedule=BRIEF, variant="standard", say=lambda line: None):
    model = ConvLstmModel(schedule, variant, folder, 0, say)
    model.fit(panel, STEPS)
    return model


def with_variables(panel, names):
    values = np.random.default_rng(1).random((len(names), 1, len(GIDS)), np.float32)
    return replace(panel, variables=dict(zip(names, values.repeat(len(panel.deaths), axis=1), strict=True)))


@pytest.mark.parametrize(
    ("variant", "count"),
    [("standard", 281_044), ("single", 277_352), ("expanded", 281_896), ("attention", 283_802)],
)
def test_the_papers_variants_have_its_parameter_counts(variant, count, tmp_path):
    panel = with_variables(world(20), [*PAPER_VARIABLES, *["petroleum_s"] * (variant == "expanded")])
    panel = replace(panel, other_deaths={"non-state": panel.deaths, "one-sided": panel.deaths})
    model = fitted(panel, tmp_path, replace(PAPER_SCHEDULE, updates=1), variant)
    assert model.network.keras_parameter_count() == count
    assert np.isfinite(model.predict(panel, [panel.last_month]).log_deaths).all()


def test_a_two_way_layer_follows_the_equations():
    torch.manual_seed(0)
    layer = network.ConvLstm(inputs=1, filters=1, kernel=4, directions=2)
    sequence = torch.randn(3, 1, 1, 5, 6)

    def convolve(image, kernels):
        return np.array([correlate2d(np.pad(image, (1, 2)), k[0], "valid") for k in kernels.detach().numpy()])

    for direction, months in enumerate(([0, 1, 2], [2, 1, 0])):
        state = memory = np.zeros((5, 6))
        for month in months:
            gates = convolve(sequence[month, 0, 0].numpy(), layer.from_input.weight[4 * direction :][:4])
            gates = gates + convolve(state, layer.from_state[direction].weight)
            admit, keep, _, emit = np.clip(0.2 * (gates + np.array([0, 1, 0, 0])[:, None, None]) + 0.5, 0, 1)
            memory = keep * memory + admit * np.tanh(gates[2])
            state = emit * np.tanh(memory)
            assert layer(sequence)[month, 0, direction].detach().numpy() == pytest.approx(state, abs=1e-5)


def test_it_learns_and_looks_only_backwards(tmp_path):
    panel = world()
    origin = panel.last_month - 7
    model = fitted(
        panel.until(origin),
        tmp_path,
        replace(BRIEF, updates=40, batch=2, crop=8, check_every=40, learning_rate=0.01),
    )
    forecast = model.predict(panel, [origin]).log_deaths[0]
    observed = panel.log_deaths[-6:]
    assert np.mean((forecast - observed) ** 2) < 0.6 * np.mean(observed**2)
    assert np.array_equal(forecast, model.predict(rewritten_after(panel, origin), [origin]).log_deaths[0])


@pytest.mark.parametrize("schedule", [BRIEF, replace(PAPER_SCHEDULE, updates=4, batch=1, check_every=2)])
def test_interrupted_training_resumes_to_the_same_weights(schedule, tmp_path):
    def interrupt(line):
        raise KeyboardInterrupt

    panel, lines = world(40), []
    with pytest.raises(KeyboardInterrupt):
        fitted(panel, tmp_path, schedule, say=interrupt)
    resumed = fitted(panel, tmp_path, schedule, say=lines.append)
    unbroken = fitted(panel, tmp_path / "other", schedule)
    assert lines[0].startswith("Resuming after update 2")
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), rtol=0, atol=0)

    lines.clear()
    fitted(world(40, seed=1), tmp_path, schedule, say=lines.append)
    assert lines[0].startswith("Update 2")


def test_training_stops_when_validation_no_longer_improves(tmp_path):
    lines = []
    fitted(
        world(40),
        tmp_path,
        replace(BRIEF, updates=99, check_every=1, patience=2, learning_rate=0),
        say=lines.append,
    )
    assert len(lines) == 3


def test_explanations_point_to_what_the_network_uses(tmp_path):
    panel = with_variables(world(40), ["ignored"])
    model = fitted(panel, tmp_path, variant="attention")
    with torch.no_grad():
        model.network.mix.weight[:, 1] = 0
        model.network.attention.weight.zero_()
        model.network.attention.bias.copy_(torch.tensor([5.0, 2, 1]).log())
    assert explain.attention(model, panel)["value"].tolist() == pytest.approx([5 / 8, 2 / 8, 1 / 8], abs=1e-5)
    found = explain.occlusion(model, panel, choose_blocks(panel, [GIDS[0]])).set_index(["term", "subset"])[
        "value"
    ]
    inside = f"occluded inside, block {GIDS[0]}"
    assert found["ignored", inside] == pytest.approx(1)
    assert not found["log_deaths", inside] > 0.9
