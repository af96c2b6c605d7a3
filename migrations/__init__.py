"""Alembic revisions: numbered, linear, and frozen once released."""
