"""Forecasts. A back-test has millions of values, so each month of one is a single row of arrays."""

from datetime import date
from typing import Annotated

from sqlalchemy import REAL, BigInteger, ForeignKey, Integer, Text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import STORE, Base
from conflictgis.db.tables.results import run_key

PerCell = Annotated[list[float], mapped_column(ARRAY(REAL))]


class ForecastFit(Base):
    __tablename__ = "forecast_fit"
    __table_args__ = ({"schema": STORE},)

    run_id: Mapped[int] = run_key(primary_key=True)
    model: Mapped[str]
    source: Mapped[str]
    violence: Mapped[str]
    is_backtest: Mapped[bool]
    trained_to: Mapped[date]
    unit_ids: Mapped[list[int]] = mapped_column(ARRAY(BigInteger))
    unit: Mapped[str] = mapped_column(server_default="priogrid")
    codes: Mapped[list[str] | None] = mapped_column(ARRAY(Text))
    names: Mapped[list[str] | None] = mapped_column(ARRAY(Text))


class ForecastMonth(Base):
    """Each array follows the order of its fit's `unit_ids`."""

    __tablename__ = "forecast_month"
    __table_args__ = ({"schema": STORE},)

    run_id: Mapped[int] = mapped_column(
        Integer, ForeignKey(ForecastFit.run_id, ondelete="CASCADE"), primary_key=True
    )
    month_id: Mapped[int] = mapped_column(primary_key=True)
    step: Mapped[int] = mapped_column(primary_key=True)
    log_deaths: Mapped[PerCell]
    origin_deaths: Mapped[PerCell]
    observed_deaths: Mapped[PerCell | None]
    probability: Mapped[PerCell | None]
    deaths_mean: Mapped[PerCell | None]
    deaths_low: Mapped[PerCell | None]
    deaths_median: Mapped[PerCell | None]
    deaths_high: Mapped[PerCell | None]
