"""Asking the database about a selection."""

import json

from tests.samples import rows_of


def text(selection):
    return selection if isinstance(selection, str) else json.dumps(selection)


def event_ids(db, selection):
    query = "SELECT source_event_id FROM conflict.selected_events(%s)"
    return sorted(int(id) if id.isdigit() else id for (id,) in rows_of(db, query, text(selection)))


def answer(db, call, selection):
    """The sorted rows of a call such as "panel(%s, 'country')", with sums rounded."""
    rows = rows_of(db, f"SELECT * FROM conflict.{call}", text(selection))
    return sorted(([round(v, 7) if isinstance(v, float) else v for v in row] for row in rows), key=repr)


def save(db, name, selection, pin=False, replace=False):
    db.execute("CALL conflict.save_selection(%s, %s, %s, %s)", [name, text(selection), pin, replace])
