"""The sides of events, and the actors that they name."""

from sqlalchemy import Index, text
from sqlalchemy.orm import Mapped, mapped_column

from conflictgis.db.tables.base import STORE, Base, BigInt, SmallInt


class Lineup(Base):
    """A distinct pair of sides in one release and country. What is absent is 0 or empty, so that it joins."""

    __tablename__ = "lineup"
    __table_args__ = ({"schema": STORE},)

    lineup_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    release_id: Mapped[int] = mapped_column(index=True)
    gw_code: Mapped[SmallInt]
    actor_1_id: Mapped[BigInt]
    actor_1: Mapped[str]
    partners_1: Mapped[str]
    actor_2_id: Mapped[BigInt]
    actor_2: Mapped[str]
    partners_2: Mapped[str]


class Mention(Base):
    """One actor in a lineup. `actor_id` is the publisher's if `is_numbered`, and else follows from the name."""

    __tablename__ = "mention"
    __table_args__ = (
        Index("mention_name_idx", text("lower(name)")),
        Index("mention_numbered_idx", text("lower(name)"), postgresql_where=text("is_numbered")),
        {"schema": STORE},
    )

    lineup_id: Mapped[int] = mapped_column(primary_key=True)
    side: Mapped[SmallInt] = mapped_column(primary_key=True)
    actor_id: Mapped[BigInt] = mapped_column(primary_key=True, index=True)
    release_id: Mapped[int]
    gw_code: Mapped[SmallInt]
    is_numbered: Mapped[bool]
    source: Mapped[str]
    name: Mapped[str]
    kind: Mapped[str]
    role: Mapped[str]
