"""The Python API. Each module adds one topic's methods to `Database`, and imports its work lazily."""

from conflictgis.api.analyses import Analyses
from conflictgis.api.designs import Designs
from conflictgis.api.exposures import Exposures
from conflictgis.api.loads import Loads
from conflictgis.api.outputs import Outputs
from conflictgis.api.releases import Releases
from conflictgis.api.selections import Selections
from conflictgis.api.upkeep import Upkeep, backup, doctor, restore, upgrade

__all__ = ["Database", "backup", "doctor", "restore", "upgrade"]


class Database(Loads, Releases, Selections, Analyses, Designs, Exposures, Outputs, Upkeep):
    """An open connection. `connection` is the psycopg one beneath, in autocommit mode."""
