"""The rows of a JSON file: a list of records, an API's reply around one, or a list of such replies."""

import json
from typing import Any

from conflictgis.errors import UsageError

Record = dict[str, Any]
# Where the replies of UCDP, ACLED and most other APIs have their rows, and say how many there are in all.
ROW_KEYS = ("Result", "data", "results", "records", "events", "items", "rows")
TOTAL_KEYS = ("TotalCount", "total_count")
NEXT_KEYS = ("NextPageUrl", "next_cursor")


def records_in(document: Any, file_name: str) -> list[Record]:
    if isinstance(document, dict) and document and all(isinstance(v, dict) for v in document.values()):
        # As pandas saves a table: each column's values by row.
        labels = {label: None for column in document.values() for label in column}
        return [{name: column.get(label) for name, column in document.items()} for label in labels]
    items = document if isinstance(document, list) else [document]
    if not all(isinstance(item, dict) for item in items) or not items:
        raise UsageError(f"{file_name} holds no list of records. Save one object per row.")
    if items[0].get("success") is False:
        raise UsageError(f"{file_name} is the reply to a request that failed. Download it again.")
    keys = ROW_KEYS if isinstance(document, list) else (*ROW_KEYS, *_keys_of_records(document))
    key = next((key for key in keys if isinstance(items[0].get(key), list)), None)
    if key is None or not all(isinstance(item.get(key), list) for item in items):
        return items
    records = records_in([record for page in items for record in page[key]], file_name)
    total = max(int(page.get(name) or 0) for page in items for name in TOTAL_KEYS)
    if total > len(records) or all(any(page.get(name) for name in NEXT_KEYS) for page in items):
        of_total = f" of {total:,}" if total > len(records) else ""
        raise UsageError(
            f"{file_name} is part of a longer reply ({len(records):,}{of_total} rows), so its days would lack events. "
            "Save all the pages in one file, as a list or one to a line in .jsonl."
        )
    return records


def _keys_of_records(reply: Record) -> list[str]:
    """Its one list of objects, if it has just one."""
    keys = [
        key
        for key, value in reply.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    return keys if len(keys) == 1 else []


def as_cell(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
