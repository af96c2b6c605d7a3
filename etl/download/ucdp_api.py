"""A GED or Candidate version from the UCDP API, saved as a CSV like the publisher's own."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import httpx

from conflictgis.errors import UsageError
from conflictgis.etl.download import cache, transport

BASE_URL = "https://ucdpapi.pcr.uu.se/api"
_PAGE_SIZE = 1000
# A month's candidate data comes out during the next month, or a little later.
_MONTHS_OF_GRACE = 2


def fetch(version: str, base_url: str = BASE_URL) -> Path:
    """A published version does not change, so it is fetched once: tokens have a daily allowance."""
    if not re.fullmatch(r"\d+(\.\d+)+", version):
        raise UsageError(f"{version!r} is not a UCDP version. Write it like 26.1, or 26.0.7 for a month.")
    url = f"{base_url.rstrip('/')}/gedevents/{version}"
    with cache.folder_for(url) as folder:
        path = folder / f"GEDEvent_v{version.replace('.', '_')}.csv"
        if not path.exists():
            with cache.replacing(path) as file:
                text = io.TextIOWrapper(file, encoding="utf-8", newline="")
                _write_csv(_events(url), text)
                text.detach()
    return path


def candidates_since(first: date, today: date, base_url: str = BASE_URL) -> Iterator[tuple[str, Path]]:
    """Each month's version and file. Only the latest months may be missing."""
    this_month = today.year * 12 + today.month - 1
    for month in range(first.year * 12 + first.month - 1, this_month):
        version = f"{month // 12 % 100}.0.{month % 12 + 1}"
        try:
            yield version, fetch(version, base_url)
        except transport.RefusedError as error:
            if error.status not in (400, 404) or this_month - month > _MONTHS_OF_GRACE:
                raise
            print(f"UCDP has not published candidate {version} yet.", file=sys.stderr)
            return


def _write_csv(events: Iterator[dict[str, Any]], text: io.TextIOWrapper) -> None:
    first = next(events)
    writer = csv.DictWriter(text, list(first), extrasaction="ignore")
    writer.writeheader()
    writer.writerow(first)
    writer.writerows(events)


def _events(url: str) -> Iterator[dict[str, Any]]:
    token = os.environ.get("UCDP_API_TOKEN", "").strip()
    if not token:
        raise UsageError(
            "The UCDP API needs a token. Ask for one at ucdp.uu.se/apidocs and set UCDP_API_TOKEN."
        )
    seen: set[object] = set()
    query = f"pagesize={_PAGE_SIZE}&page=0"
    # The token goes to this address only: no redirects, and of each next-page link only its query.
    with transport.client(follow_redirects=False) as client:
        client.headers["x-ucdp-access-token"] = token
        while True:
            total, events, next_url = transport.with_retries(url, partial(_page, client, f"{url}?{query}"))
            expected = len(seen) + len(events)
            seen.update(event["id"] for event in events)
            if len(seen) != expected:
                raise UsageError(f"{transport.shown(url)} sent some events twice. Try again later.")
            yield from events
            if not events or not next_url or len(seen) > total:
                break
            query = httpx.URL(next_url).query.decode()
    if len(seen) != total:
        raise UsageError(f"{transport.shown(url)} sent {len(seen):,} of {total:,} events. Try again later.")
    if not total:
        raise transport.RefusedError(f"{transport.shown(url)} has no events. Check the version.", 404)


def _page(client: httpx.Client, url: str) -> tuple[int, list[dict[str, Any]], str | None]:
    response = client.get(url)
    is_token = response.status_code in (401, 403)
    transport.check_status(response, url, "Check UCDP_API_TOKEN." if is_token else "Check the version.")
    try:
        page = response.json()
        if all("id" in event for event in page["Result"]):
            return int(page["TotalCount"]), page["Result"], page.get("NextPageUrl")
    except (ValueError, KeyError, TypeError):
        pass
    raise transport.PassingError("the reply is not a page of events")
