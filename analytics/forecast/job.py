"""The forecast job: read panels, run the experiment, write the results."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd

from conflictgis.analytics.forecast import experiment, inputs
from conflictgis.analytics.forecast.blocks import choose_blocks
from conflictgis.analytics.forecast.cells import require_countries
from conflictgis.analytics.forecast.experiment import Forecasts, Say
from conflictgis.analytics.forecast.months import label
from conflictgis.analytics.forecast.options import ForecastOptions
from conflictgis.analytics.forecast.panel import Array, Panel
from conflictgis.analytics.forecast.prediction import Model
from conflictgis.analytics.forecast.report import build_report
from conflictgis.analytics.forecast.result import ForecastResult
from conflictgis.analytics.forecast.store import write_forecasts
from conflictgis.analytics.forecast.totals import Totals
from conflictgis.analytics.results import write_estimates, write_scores
from conflictgis.analytics.runner import Method, Snapshot, run_method
from conflictgis.db.connection import Connection
from conflictgis.db.embedded.cluster import default_home
from conflictgis.errors import UsageError

TRACK_RECORD_MONTHS = 12


@dataclass(frozen=True)
class Task:
    panel: Panel
    origins: range
    months: range
    asked: Array | None = None  # the positions of the units to forecast, where more are learnt from
    left_out: Sequence[str] = ()


@dataclass(frozen=True)
class _Work:
    run_id: int
    options: ForecastOptions
    test: Task | None
    future: Task | None


def run_forecast(
    connection: Connection,
    options: ForecastOptions,
    say: Say = lambda line: None,
    report_path: Path | None = None,
) -> ForecastResult:
    options = options.settled()
    model = experiment.new_model(options, default_home() / "checkpoints", say)
    method = Method(
        "forecast",
        lambda snapshot: _read(snapshot, options),
        lambda work: _fit(model, work, say),
        _store,
        build_report,
    )
    return run_method(connection, method, asdict(options), report_path)[1]


def _read(snapshot: Snapshot, options: ForecastOptions) -> _Work:
    snapshot.use(options.source)
    if options.violence is None:
        options = replace(options, violence=inputs.usual_violence(snapshot.connection, options.source))
        snapshot.parameters["violence"] = options.violence
    test, future = _read_tasks(snapshot.connection, options)
    snapshot.parameters["origin"] = label(future.origins[0]) if future else None
    if options.unit == "priogrid":
        require_countries(snapshot.connection, options.source)
    return _Work(snapshot.run_id, options, test, future)


def _fit(model: Model, work: _Work, say: Say) -> ForecastResult:
    options, test, future = work.options, work.test, work.future
    main = future or test
    assert main is not None
    blocks = choose_blocks(main.panel.until(main.origins[-1]), options.blocks) if options.occlusion else {}

    tested, scores = None, pd.DataFrame()
    if test:
        forecasts = tested = _forecast(model, test, options, say)
        scores = experiment.score_with_baselines(tested, options, say)
    if future:
        # The ConvLSTM is not trained twice: what it learnt for the test forecasts the future too, as in the paper.
        reusable = tested if options.model == "convlstm" else None
        forecasts = _forecast(model, future, options, say, reusable.trained_to if reusable else None)
    explanations = experiment.explain(model, forecasts, blocks)
    notes = _notes(options, tested or forecasts)
    if main.left_out:
        names = ", ".join(main.left_out[:10]) + (" and others" if len(main.left_out) > 10 else "")
        notes.append(
            f"{len(main.left_out):,} left out, for lack of an unbroken record that the source covers: {names}."
        )
    return ForecastResult(work.run_id, options, forecasts, tested, scores, explanations, notes)


def _store(connection: Connection, run_id: int, result: ForecastResult) -> None:
    write_forecasts(connection, run_id, result.forecasts, result.options)
    write_scores(connection, run_id, result.scores)
    write_estimates(connection, run_id, result.explanations, model=result.options.model)


def _read_tasks(connection: Connection, options: ForecastOptions) -> tuple[Task | None, Task | None]:
    """The months to score, and the months to forecast from one origin."""
    steps = options.step_range

    totals = None if options.unit == "priogrid" else Totals(connection, options)

    def task(origins: range, months: range, last_month: int) -> Task:
        if totals is None:
            return Task(inputs.read_panel(connection, options, origins[0], last_month), origins, months)
        panel, asked, left_out = totals.read(origins[0], last_month)
        return Task(panel, origins, months, asked, left_out)

    def test_of(months: range) -> Task:
        return task(experiment.origins_for(months, steps), months, months[-1])

    if months := options.backtest_months:
        return test_of(months), None
    origin = options.origin_month
    if origin is None:
        origin = totals.last_complete_month() if totals else inputs.last_complete_month(connection, options)
    future = task(range(origin, origin + 1), range(origin + steps.start, origin + steps.stop), origin)
    if not options.track_record:
        return None, future
    try:
        test = test_of(range(origin + 1 - TRACK_RECORD_MONTHS, origin + 1))
    except UsageError as error:
        raise UsageError(f"{error} This is for the track record, which --no-track-record skips.") from None
    return test, future


def _forecast(
    model: Model, task: Task, options: ForecastOptions, say: Say, trained_to: int | None = None
) -> Forecasts:
    if trained_to is None:
        trained_to = experiment.train(model, task.panel, task.origins[0], options, say)
    panel, prediction = task.panel, model.predict(task.panel, task.origins)
    if task.asked is not None:
        panel, prediction = panel.only(task.asked), prediction.only(task.asked)
    return Forecasts(panel, task.origins, options.step_range, task.months, trained_to, prediction)


def _notes(options: ForecastOptions, forecasts: Forecasts) -> list[str]:
    notes = []
    if options.is_paper:
        notes.append(
            f"The paper's design trains once, to {label(forecasts.trained_to)}, so it leaks into any forecast with an "
            f"earlier origin. The first origin here is {label(forecasts.origins[0])}."
        )
        missing = [name for name in inputs.PAPER_VARIABLES if name not in forecasts.panel.variables]
        if missing and options.variant != "single":
            notes.append(f"The network lacks these of the paper's grid variables: {', '.join(missing)}.")
    return notes
