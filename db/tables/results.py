"""The estimates and scores of every analysis, each tied to its run."""

from typing import Any

from sqlalchemy import ForeignKey, Identity
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import PUBLIC, Base, BigInt


def run_key(primary_key: bool = False) -> Mapped[int]:
    """A result's run. Deleting the run deletes its results."""
    run = ForeignKey(f"{PUBLIC}.run.run_id", ondelete="CASCADE")
    return mapped_column(run, primary_key=primary_key, index=not primary_key)


class Estimate(Base):
    __tablename__ = "estimate"
    __table_args__ = ({"schema": PUBLIC},)

    estimate_id: Mapped[BigInt] = mapped_column(Identity(), primary_key=True)
    run_id: Mapped[int] = run_key()
    model: Mapped[str]
    term: Mapped[str]
    subset: Mapped[str]
    value: Mapped[float | None]
    std_error: Mapped[float | None]
    lower: Mapped[float | None]
    upper: Mapped[float | None]
    p_value: Mapped[float | None]
    n: Mapped[BigInt | None]
    subset_values: Mapped[dict[str, Any]] = mapped_column(server_default="{}")


class Score(Base):
    __tablename__ = "score"
    __table_args__ = ({"schema": PUBLIC},)

    score_id: Mapped[BigInt] = mapped_column(Identity(), primary_key=True)
    run_id: Mapped[int] = run_key()
    model: Mapped[str]
    metric: Mapped[str]
    subset: Mapped[str]
    step: Mapped[int | None]
    value: Mapped[float | None]
    std_error: Mapped[float | None]
    lower: Mapped[float | None]
    upper: Mapped[float | None]
    p_value: Mapped[float | None]
    n: Mapped[BigInt | None]
    subset_values: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
