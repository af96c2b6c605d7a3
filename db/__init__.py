"""Connections, the embedded server, tables and SQL."""
