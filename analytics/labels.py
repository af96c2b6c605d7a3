"""A short name for a selection, for fits, tables and headings."""

import hashlib
import json
import re
from typing import Any

from conflictgis.selection import selection_text

LONGEST = 48


def short_name(source: str) -> str:
    """A name is its own. JSON gives its words, as in ged-actor_farc, and a hash if they do not say it all."""
    if not source.lstrip().startswith("{"):
        return source
    selection = json.loads(selection_text([source]))["source"][0]
    whole = _words(selection).lower()
    name = re.sub(r"[^\w+-]+", "_", whole)[:LONGEST].strip("_-+")
    if name == whole:
        return name
    return f"{name}-{hashlib.sha256(whole.encode()).hexdigest()[:6]}"


def _words(value: Any) -> str:
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: (key != "source", key))
        return "-".join(("" if key == "source" else f"{key}_") + _words(value[key]) for key in keys)
    return "+".join(map(_words, value)) if isinstance(value, list) else str(value)
