"""Saved selections, and what selections read of each release."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Identity, Integer, func
from sqlalchemy.dialects.postgresql import ARRAY, INT8MULTIRANGE
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import PUBLIC, STORE, Base, SmallInt
from conflictgis.db.tables.releases import release_key


class SavedSelection(Base):
    __tablename__ = "selection"
    __table_args__ = ({"schema": PUBLIC},)

    name: Mapped[str] = mapped_column(primary_key=True)
    definition: Mapped[dict[str, Any]]
    is_pinned: Mapped[bool]
    saved_at: Mapped[datetime] = mapped_column(server_default=func.now())


class Pin(Base):
    """`state` has the other fields of the type conflict_store.selection, by name."""

    __tablename__ = "pin"
    __table_args__ = ({"schema": STORE},)

    name: Mapped[str] = mapped_column(ForeignKey(SavedSelection.name, ondelete="CASCADE"), primary_key=True)
    standing_keys: Mapped[Any] = mapped_column(INT8MULTIRANGE)
    row_keys: Mapped[Any] = mapped_column(INT8MULTIRANGE)
    state: Mapped[dict[str, Any]]


class Snapshot(Base):
    """The rows that stood with a release and those below it when it was loaded."""

    __tablename__ = "snapshot"
    __table_args__ = ({"schema": STORE},)

    release_id: Mapped[int] = release_key()
    release_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer))
    candidate_ids: Mapped[list[int]] = mapped_column(ARRAY(Integer))
    standing_keys: Mapped[Any] = mapped_column(INT8MULTIRANGE)


class Label(Base):
    """A value that a release has for a key of a selection. `code` is a country's gw_code, and else 0."""

    __tablename__ = "label"
    __table_args__ = ({"schema": STORE},)

    label_id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    release_id: Mapped[int] = mapped_column(index=True)
    key: Mapped[str]
    label: Mapped[str]
    code: Mapped[SmallInt]
