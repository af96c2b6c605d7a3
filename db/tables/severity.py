"""What the severity models say about each event."""

from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import PUBLIC, Base, BigInt
from conflictgis.db.tables.results import run_key


class SeverityPrediction(Base):
    __tablename__ = "severity_prediction"
    __table_args__ = ({"schema": PUBLIC},)

    run_id: Mapped[int] = run_key(primary_key=True)
    location_id: Mapped[BigInt] = mapped_column(primary_key=True)
    event_id: Mapped[BigInt] = mapped_column(index=True)
    split: Mapped[str]
    is_high: Mapped[bool | None]
    probability: Mapped[float | None]
    is_warned: Mapped[bool | None]
    fitted_deaths: Mapped[float | None]
