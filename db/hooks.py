"""Work of the layers above that an upgrade must call. The top package names it, since db imports none of them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from conflictgis.db.query import Connection

# Each runs in the upgrade's transaction, after the SQL files, and is given the revision that the database had.
after_upgrade: list[Callable[[Connection, str], None]] = []
