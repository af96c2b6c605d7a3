"""The tables, as SQLAlchemy models. Each module holds one topic and registers itself on import."""

import importlib
import pkgutil

from conflictgis.db.tables.base import Base

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

metadata = Base.metadata
