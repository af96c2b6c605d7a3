"""ACLED's API: logging in, paging by cursor, and what the account may see. Knows no database."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any

import httpx

from conflictgis.errors import UsageError
from conflictgis.etl.download import transport
from conflictgis.options import as_list
from conflictgis.text import printable

BASE_URL = "https://acleddata.com"
PAGE_SIZE = 5000
Row = dict[str, Any]


@contextmanager
def session(base_url: str = BASE_URL) -> Iterator[Session]:
    name, password = os.environ.get("ACLED_USERNAME", "").strip(), os.environ.get("ACLED_PASSWORD", "")
    if not name or not password:
        raise UsageError("ACLED's API needs your login. Set ACLED_USERNAME and ACLED_PASSWORD.")
    # The login goes to this address only: no redirect is followed.
    with transport.client(follow_redirects=False) as client:
        client.headers["Accept-Encoding"] = "gzip"
        yield Session(client, base_url.rstrip("/"), name, password)


class Session:
    """`began_at` is by the server's clock. `last_day` is the last that the account may read, if it has a limit."""

    def __init__(self, client: httpx.Client, base_url: str, name: str, password: str) -> None:
        self._client, self._base_url = client, base_url
        self._login = {"username": name, "password": password}
        self._secrets = [password, name]
        self.began_at = int(time.time())
        transport.with_retries(base_url, self._log_in)
        limits = self._page("acled", {"limit": 1}).get("data_query_restrictions")
        self.limits: dict[str, Any] = (
            {k: v for k, v in limits.items() if v} if isinstance(limits, dict) else {}
        )
        self.last_day: date | None = None
        for recency in (self.limits.pop("recency", None), self.limits.pop("date_recency", None)):
            with suppress(TypeError, KeyError, ValueError):
                self.last_day = date.fromisoformat(recency["date"][:10])

    def events(self, **filters: Any) -> Iterator[list[Row]]:
        """Page by page."""
        return self._pages("acled", {"limit": PAGE_SIZE, "cursor": 0, "with_total": "true", **filters})

    def deletions(self, since: int) -> dict[str, int]:
        """When each id was last deleted."""
        query = {"limit": 0, "deleted_timestamp": since, "deleted_timestamp_where": ">="}
        rows = [row for page in self._pages("deleted", query) for row in page]
        rows.sort(key=lambda row: row["deleted_timestamp"])
        return {row["event_id_cnty"]: row["deleted_timestamp"] for row in rows}

    def _pages(self, table: str, query: dict[str, Any]) -> Iterator[list[Row]]:
        cursors = {str(query.get("cursor"))}
        page = self._page(table, query)
        total, n_rows = page.get("total_count"), 0
        while True:
            n_rows += len(page["data"])
            yield page["data"]
            if (cursor := page.get("next_cursor")) in (None, ""):
                break
            if str(cursor) in cursors:
                raise UsageError("ACLED's API sent the same page twice. Try again later.")
            cursors.add(str(cursor))
            page = self._page(table, query | {"cursor": cursor}, is_patient=True)
        is_unfinished = total is None and "next_cursor" not in page and len(page["data"]) == PAGE_SIZE
        if is_unfinished or (str(total).isdecimal() and n_rows < int(str(total))):
            raise UsageError(
                f"ACLED's API stopped after {n_rows:,} of {total or 'more'} rows. Try again later."
            )

    def _page(self, table: str, query: dict[str, Any], is_patient: bool = False) -> dict[str, Any]:
        return transport.with_retries(self._base_url, partial(self._ask, table, query), is_patient)

    def _ask(self, table: str, query: dict[str, Any]) -> dict[str, Any]:
        url = f"{self._base_url}/api/{table}/read"
        get = partial(self._client.get, url, params={"_format": "json", **query})
        response = get()
        if response.status_code == 401:
            self._log_in()
            response = get()
        transport.check_status(
            response, url, f"{self._message(response)}Check your account at acleddata.com."
        )
        try:
            page: dict[str, Any] = response.json()
            if page.get("success") is False:
                raise UsageError(f"ACLED's API refused the request. {self._message(response)}".strip())
            stamp = "timestamp" if table == "acled" else "deleted_timestamp"
            for row in page["data"]:
                row["event_id_cnty"], row[stamp] = row["event_id_cnty"].strip(), int(row[stamp])
        except ValueError, KeyError, TypeError, AttributeError:
            raise transport.PassingError("the reply is not a page of events") from None
        return page

    def _log_in(self) -> None:
        url = f"{self._base_url}/oauth/token"
        self._client.headers.pop("Authorization", None)
        form = {"grant_type": "password", "client_id": "acled", "scope": "authenticated", **self._login}
        response = self._client.post(url, data=form)
        transport.check_status(
            response, url, f"{self._message(response)}Check ACLED_USERNAME and ACLED_PASSWORD."
        )
        try:
            token = response.json()["access_token"].strip()
        except ValueError, KeyError, TypeError, AttributeError:
            raise transport.PassingError("the reply to the login has no token") from None
        self._secrets.insert(0, token)
        self._client.headers["Authorization"] = f"Bearer {token}"
        with suppress(KeyError, ValueError):
            self.began_at = min(
                self.began_at, int(parsedate_to_datetime(response.headers["Date"]).timestamp())
            )

    def _message(self, response: httpx.Response) -> str:
        """The server's reason for a refusal, which may quote the login."""
        if response.status_code == 200 and len(response.content) > 10_000:
            return ""
        try:
            body = response.json()
            said = body.get("message") or body.get("error") or body.get("messages") or ""
        except ValueError, AttributeError:
            return ""
        text = " ".join(map(str, as_list(said.values() if isinstance(said, dict) else said)))
        for secret in self._secrets:
            text = re.sub(re.escape(secret), "...", text, flags=re.IGNORECASE)
        return f"It says: {printable(text)[:300].rstrip('.')}. " if text else ""
