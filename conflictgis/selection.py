"""Which events, as the one text that SQL takes for `source`. SQL checks it; nothing here does."""

import json
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from conflictgis.errors import UsageError

# A source's or saved selection's name, a JSON object as text, a dict of its keys, or a list of these.
type Events = str | Mapping[str, Any] | Iterable[Events]


def selection_text(source: Events | None = None, /, **keys: Any) -> str:
    """`source`, narrowed by the keys that are not None. `from_` stands for `from`, which Python reserves."""
    given = {key: value for key, value in keys.items() if value is not None}
    if isinstance(source, str) and not given:
        return source
    inner = _as_source(source)
    if isinstance(inner, dict) and (not given or "source" not in inner):
        whole = inner | as_json(given)
    else:
        whole = ({} if source is None else {"source": inner}) | as_json(given)
    return json.dumps(whole, ensure_ascii=False)


def with_default_source(source: Events | None, default: str | Callable[[], str]) -> str:
    """The selection's text, with `default` for its source if it has only limits, or nothing at all."""
    inner = {} if source is None else _as_source(source)
    if not isinstance(inner, dict) or inner.keys() & {"source", "releases"}:
        return selection_text(source)
    name = default if isinstance(default, str) else default()
    return selection_text({"source": name, **inner} if inner else name)


def _as_source(source: Any) -> Any:
    if isinstance(source, str) and source.lstrip().startswith("{"):
        try:
            return json.loads(source)
        except json.JSONDecodeError as error:
            raise UsageError(
                f'The selection {source} is not JSON: {error.msg}. Write it like {{"source": "ged", "from": 2020}}.'
            ) from None
    if isinstance(source, Iterable) and not isinstance(source, str | Mapping):
        return [_as_source(part) for part in source]
    return as_json(source)


def as_json(value: Any) -> Any:
    """Also takes dates, sets, and the values and columns of NumPy and pandas."""
    if isinstance(value, Mapping):
        return {
            "from" if key == "from_" else key: (_as_source if key == "source" else as_json)(item)
            for key, item in value.items()
        }
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, datetime):
        value = value.date()
    if isinstance(value, float) and value != value:
        return None
    if isinstance(value, float) and value.is_integer():
        # pandas holds ids as floats once a column has had a gap.
        return int(value)
    if value is None or isinstance(value, str | int | float):
        return value
    return [as_json(item) for item in value] if isinstance(value, Iterable) else str(value)
