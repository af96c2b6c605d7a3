"""Backups, and restoring one without a superuser."""

from conflictgis.db.backup.restoring import restore
from conflictgis.db.backup.saving import backup

__all__ = ["backup", "restore"]
