"""What a validation finds for each unit, and its ROC curves."""

from sqlalchemy import Identity
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import PUBLIC, Base, BigInt
from conflictgis.db.tables.results import run_key


class ValidationUnit(Base):
    __tablename__ = "validation_unit"
    __table_args__ = ({"schema": PUBLIC},)

    validation_unit_id: Mapped[BigInt] = mapped_column(Identity(), primary_key=True)
    run_id: Mapped[int] = run_key()
    source: Mapped[str]
    reference: Mapped[str]
    period: Mapped[str]
    # No foreign key: a layer may be reloaded, and its areas then keep their keys.
    area_id: Mapped[BigInt | None]
    code: Mapped[str]
    distance_km: Mapped[float | None]
    remoteness: Mapped[str | None]
    events: Mapped[float]
    reference_events: Mapped[float]
    is_under_reported: Mapped[bool]
    probability: Mapped[float | None]
    field_mean: Mapped[float | None]
    field_sd: Mapped[float | None]
    under_probability: Mapped[float | None]
    under_field_mean: Mapped[float | None]
    under_field_sd: Mapped[float | None]


class ValidationRoc(Base):
    __tablename__ = "validation_roc"
    __table_args__ = ({"schema": PUBLIC},)

    validation_roc_id: Mapped[BigInt] = mapped_column(Identity(), primary_key=True)
    run_id: Mapped[int] = run_key()
    model: Mapped[str]
    period: Mapped[str]
    threshold: Mapped[float]
    false_positive_rate: Mapped[float]
    true_positive_rate: Mapped[float]
