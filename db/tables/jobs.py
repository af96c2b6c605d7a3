"""The record of jobs, and of how far each derived layer has been brought."""

from datetime import datetime
from typing import Any

from sqlalchemy import Identity, Integer, func
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import PUBLIC, STORE, Base


class Run(Base):
    __tablename__ = "run"
    __table_args__ = ({"schema": PUBLIC},)

    run_id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    job: Mapped[str]
    parameters: Mapped[dict[str, Any]]
    release_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer))
    product_version: Mapped[str]
    started_at: Mapped[datetime] = mapped_column(server_default=func.now())
    finished_at: Mapped[datetime | None]
    outcome: Mapped[str]
    message: Mapped[str | None]
    selections: Mapped[list[Any] | None] = mapped_column(JSONB)


class Refreshed(Base):
    """The revision of a source that a refresh step last saw."""

    __tablename__ = "refreshed"
    __table_args__ = ({"schema": STORE},)

    step: Mapped[str] = mapped_column(primary_key=True)
    source: Mapped[str] = mapped_column(primary_key=True)
    revision: Mapped[int]
