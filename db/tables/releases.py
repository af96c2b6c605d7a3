"""Loaded files, what they cover, and the rows that they could not give."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import ForeignKey, Identity, Text, UniqueConstraint, func, true
from sqlalchemy.dialects.postgresql import ARRAY, DATEMULTIRANGE
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import PUBLIC, STORE, Base, BigInt, SmallInt


def release_key() -> Mapped[int]:
    # Deferred, because a file is described only after all of it has been read.
    return mapped_column(
        ForeignKey("conflict.release.release_id", deferrable=True, initially="DEFERRED"),
        primary_key=True,
        sort_order=-1,
    )


class Release(Base):
    __tablename__ = "release"
    __table_args__ = (UniqueConstraint("source", "sha256", "read_options"), {"schema": PUBLIC})

    release_id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    source: Mapped[str]
    version: Mapped[str | None]
    as_of: Mapped[date]
    is_candidate: Mapped[bool]
    is_complete: Mapped[bool]
    is_active: Mapped[bool] = mapped_column(server_default=true())
    file_name: Mapped[str]
    sha256: Mapped[str]
    n_events: Mapped[int]
    n_locations: Mapped[int]
    n_rejected: Mapped[int]
    loaded_at: Mapped[datetime] = mapped_column(server_default=func.now())
    citation: Mapped[str | None]
    columns: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")
    read_options: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    declared: Mapped[dict[str, Any]] = mapped_column(server_default="{}")
    revised_at: Mapped[datetime | None]
    origins: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")


class Withdrawal(Base):
    """An event that a release takes away from the lower ones by name, as ACLED's deletions do."""

    __tablename__ = "withdrawal"
    __table_args__ = ({"schema": STORE},)

    release_id: Mapped[int] = release_key()
    event_id: Mapped[BigInt] = mapped_column(primary_key=True)


class KeptValue(Base):
    """A filled cell in a column of a user's own log that --keep named."""

    __tablename__ = "kept_value"
    __table_args__ = ({"schema": STORE},)

    release_id: Mapped[int] = mapped_column(primary_key=True)
    record_number: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]


class DeclaredCoverage(Base):
    """A span that a release reports on. A NULL country means every country, and 0 rows without one."""

    __tablename__ = "coverage"
    __table_args__ = ({"schema": STORE},)

    coverage_id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    release_id: Mapped[int] = mapped_column(ForeignKey(Release.release_id), index=True)
    gw_code: Mapped[SmallInt | None]
    valid_from: Mapped[date]
    valid_to: Mapped[date]


class CoveredDays(Base):
    """The union of the active releases' coverage. Country 0 stands for any place of unknown country."""

    __tablename__ = "covered_days"
    __table_args__ = ({"schema": STORE},)

    source: Mapped[str] = mapped_column(primary_key=True)
    gw_code: Mapped[SmallInt] = mapped_column(primary_key=True)
    days: Mapped[Any] = mapped_column(DATEMULTIRANGE)


class RejectedRow(Base):
    __tablename__ = "rejected_row"
    __table_args__ = ({"schema": PUBLIC},)

    release_id: Mapped[int] = release_key()
    record_number: Mapped[BigInt] = mapped_column(primary_key=True)
    event_id: Mapped[BigInt | None] = mapped_column(index=True)
    source_event_id: Mapped[str | None]
    reason: Mapped[str]
    row_as_read: Mapped[dict[str, Any]]
