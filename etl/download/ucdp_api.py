"""A GED or Candidate version from the UCDP API, saved as a CSV like the publisher's own."""

import csv
import io
import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from datetime import date
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import httpx

from conflictgis.errors import UsageError
from conflictgis.etl.download import cache, transport

BASE_URL = "https://ucdpapi.pcr.uu.se/api"
_PAGE_SIZE = 1000
# Between pages, once the server has asked us to slow down.
PAUSE_S = 2.0
# A month's candidate data comes out during the next month, or a little later.
_MONTHS_OF_GRACE = 2


def fetch(version: str, base_url: str = BASE_URL, is_published: bool = False) -> Path:
    """A published version does not change, so it is fetched once: tokens have a daily allowance."""
    if not re.fullmatch(r"\d+(\.\d+)+", version):
        raise UsageError(f"{version!r} is not a UCDP version. Write it like 26.1, or 26.0.7 for a month.")
    url = f"{base_url.rstrip('/')}/gedevents/{version}"
    with cache.folder_for(url) as folder:
        path = folder / f"GEDEvent_v{version.replace('.', '_')}.csv"
        if not path.exists():
            with cache.replacing(path) as file:
                text = io.TextIOWrapper(file, encoding="utf-8", newline="")
                _write_csv(_events(url, _Pages(url, folder / "pages", is_published)), text)
                text.detach()
            shutil.rmtree(folder / "pages")
    return path


def candidates_since(first: date, today: date, base_url: str = BASE_URL) -> Iterator[tuple[str, Path]]:
    """Each month's version and file. Only the latest months may be missing."""
    this_month = today.year * 12 + today.month - 1
    for month in range(first.year * 12 + first.month - 1, this_month):
        version = f"{month // 12 % 100}.0.{month % 12 + 1}"
        is_overdue = this_month - month > _MONTHS_OF_GRACE
        try:
            yield version, fetch(version, base_url, is_published=is_overdue)
        except transport.RefusedError as error:
            if error.status not in (400, 404) or is_overdue:
                raise
            print(f"UCDP has not published candidate {version} yet.", file=sys.stderr)
            return


def _write_csv(events: Iterator[dict[str, Any]], text: io.TextIOWrapper) -> None:
    first = next(events)
    writer = csv.DictWriter(text, list(first), extrasaction="ignore")
    writer.writeheader()
    writer.writerow(first)
    writer.writerows(events)


class _Pages:
    """Each page is kept until the version is whole, so that a pull that was stopped goes on where it was."""

    def __init__(self, url: str, folder: Path, is_published: bool) -> None:
        self.url, self.folder, self.is_published = url, folder, is_published
        self.pause_s = 0.0
        folder.mkdir(exist_ok=True)

    def get(self, client: httpx.Client, number: int) -> dict[str, Any]:
        path = self.folder / f"{number}.json"
        if not path.exists():
            time.sleep(self.pause_s)
            # A 400 means either that there is no such version, or to slow down.
            exists = self.is_published or number > 0
            content = transport.with_retries(self.url, partial(self._ask, client, number, exists), number > 0)
            with cache.replacing(path) as file:
                file.write(content)
        page: dict[str, Any] = json.loads(path.read_bytes())
        return page

    def _ask(self, client: httpx.Client, number: int, exists: bool) -> bytes:
        response = client.get(self.url, params={"pagesize": _PAGE_SIZE, "page": number})
        if response.status_code in (400, 429):
            self.pause_s = PAUSE_S
        remedy = "Check UCDP_API_TOKEN." if response.status_code in (401, 403) else "Check the version."
        transport.check_status(response, self.url, remedy, also_passing=400 if exists else None)
        try:
            page = response.json()
            if isinstance(page["TotalCount"], int) and all("id" in event for event in page["Result"]):
                return response.content
        except ValueError, KeyError, TypeError:
            pass
        raise transport.PassingError("the reply is not a page of events")


def _events(url: str, pages: _Pages) -> Iterator[dict[str, Any]]:
    token = os.environ.get("UCDP_API_TOKEN", "").strip()
    if not token or not token.isascii():
        raise UsageError(
            "The UCDP API needs a token. Ask for one at ucdp.uu.se/apidocs and set UCDP_API_TOKEN."
        )
    seen: set[object] = set()
    n_sent = 0
    # The token goes to this address only: no redirect or next-page link is followed.
    with transport.client(follow_redirects=False) as client:
        client.headers["x-ucdp-access-token"] = token
        for number in count():
            page = pages.get(client, number)
            total, events = page["TotalCount"], page["Result"]
            seen.update(event["id"] for event in events)
            n_sent += len(events)
            yield from events
            if not events or not page.get("NextPageUrl") or n_sent >= total:
                break
    if len(seen) == n_sent == total > 0:
        return
    shutil.rmtree(pages.folder)
    if not total and not n_sent:
        raise transport.RefusedError(f"{transport.shown(url)} has no events. Check the version.", 404)
    sent = "some events twice" if len(seen) < n_sent else f"{n_sent:,} of {total:,} events"
    raise UsageError(f"{transport.shown(url)} sent {sent}. Try again later.")
