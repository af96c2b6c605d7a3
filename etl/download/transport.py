"""HTTP with time-outs and bounded retries. Messages never show a URL's credentials or query."""

import re
import sys
import time
from collections.abc import Callable

import httpx

from conflictgis.errors import UsageError

TIMEOUT_S = 60.0
RETRY_WAITS_S: tuple[float, ...] = (2, 8, 30)
PATIENT_WAITS_S: tuple[float, ...] = (2, 8, 30, 60, 120, 240, 480)
_LONGEST_WAIT_S = 120
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504}


class RefusedError(UsageError):
    """The server gave an answer that another try would not change."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class PassingError(Exception):
    """A failure that is worth another try."""

    def __init__(self, cause: str, wait_s: float = 0) -> None:
        super().__init__(cause)
        self.wait_s = wait_s


def client(follow_redirects: bool) -> httpx.Client:
    return httpx.Client(
        timeout=TIMEOUT_S,
        follow_redirects=follow_redirects,
        # Unpacked transfers, so that Content-Length vouches for the bytes that are kept.
        headers={"User-Agent": "conflictgis", "Accept-Encoding": "identity"},
    )


def shown(url: str) -> str:
    """Even of a malformed URL, such as one whose password holds a slash."""
    return re.sub(r"(?<=://)([^/]*:[^?]*|[^/]*)@|[?#].*", "", url)


def check_status(response: httpx.Response, url: str, remedy: str, also_passing: int | None = None) -> None:
    if response.status_code == 200:
        return
    cause = f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
    if response.status_code in (*_PASSING_STATUSES, also_passing):
        asked = response.headers.get("Retry-After", "")
        raise PassingError(cause, int(asked) if asked.isdecimal() else 0)
    raise RefusedError(f"{shown(url)} answered {cause}. {remedy}", response.status_code)


def with_retries[Result](url: str, attempt: Callable[[], Result], is_patient: bool = False) -> Result:
    """Patience is for the middle of a long pull from an API, which may ask for a rest of some minutes."""
    waits = iter(PATIENT_WAITS_S if is_patient else RETRY_WAITS_S)
    while True:
        try:
            return attempt()
        except (
            httpx.InvalidURL,
            httpx.UnsupportedProtocol,
            httpx.LocalProtocolError,
            httpx.TooManyRedirects,
            UnicodeError,
        ):
            raise UsageError(
                f"{shown(url)} is malformed or redirects in a loop. Check the address."
            ) from None
        except httpx.TimeoutException:
            failure = PassingError(f"no answer for {TIMEOUT_S:g} s")
        except httpx.RequestError as error:
            failure = PassingError(str(error) or type(error).__name__)
        except PassingError as error:
            failure = error
        wait_s = next(waits, None)
        if wait_s is None or failure.wait_s > _LONGEST_WAIT_S:
            raise UsageError(f"Could not download {shown(url)} ({failure}). Check the network, or try later.")
        wait_s = max(wait_s, failure.wait_s)
        print(f"{shown(url)}: {failure}; trying again in {wait_s:g} s", file=sys.stderr)
        time.sleep(wait_s)
