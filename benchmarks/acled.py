"""Follow a stand-in for ACLED's API: the time and peak memory of the first pull, and of a week's update.

python -m benchmarks.acled [EVENTS]
"""

import os
import resource
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from benchmarks.harness import open_bench, require_agreement, timed
from conflictgis.db.connection import connect
from tests.acled_server import PASSWORD, USERNAME, Acled, acled_row
from tests.publisher import serving

FIRST_TIMESTAMP = 1_700_000_000
CHANGES_A_WEEK = 8000
# The refresh is the same for any source, and has benchmarks of its own.
RUN = "import conflictgis, sys; db = conflictgis.connect(sys.argv[1]); db.refresh = list; db.run(sys.argv[2])"
FURTHER_COLUMNS = (
    "disorder_type sub_event_type inter1 inter2 region admin1 admin2 location source source_scale"
)


class LargeAcled(Acled):
    """Makes its rows up as they are asked for. The last `n_changed` have gained a death."""

    def __init__(self, n_events: int) -> None:
        super().__init__()
        self.n_events, self.n_changed = n_events, 0

    def row(self, n: int) -> dict[str, Any]:
        is_changed = n >= self.n_events - self.n_changed
        day = date(2015, 1, 1) + timedelta(n * 3650 // self.n_events)
        row = acled_row(
            f"SOM{n}", str(day), FIRST_TIMESTAMP + n + is_changed * 10**7, fatalities=1 + is_changed
        )
        place = {
            "longitude": f"{n % 397 / 10:.4f}",
            "latitude": f"{n % 251 / 10:.4f}",
            "actor1": f"Group {n % 5003}",
        }
        return (
            row
            | place
            | dict.fromkeys(FURTHER_COLUMNS.split(), "Some text")
            | {"notes": f"{n} " + "word " * 60}
        )

    def page(self, query: dict[str, str]) -> dict[str, Any]:
        is_first_pull = query.get("event_date", "").startswith("1900")
        first = 0 if is_first_pull else self.n_events - self.n_changed * ("timestamp" in query)
        start = int(query.get("cursor", 0)) or first
        end = min(start + int(query["limit"]), self.n_events)
        following = end if end < self.n_events else None
        return {"data": list(map(self.row, range(start, end))), "next_cursor": following}


def main() -> None:
    n_events = int(sys.argv[1]) if sys.argv[1:] else 2_000_000
    with open_bench(Path()) as bench, serving() as publisher:
        publisher.acled = acled = LargeAcled(n_events)
        config, url = bench.scratch / "sources.toml", bench.new_database()
        config.write_text(f'[[source]]\nkind = "acled"\napi_countries = "all"\napi_url = "{publisher.url}"')
        login = {"ACLED_USERNAME": USERNAME, "ACLED_PASSWORD": PASSWORD}
        environment = os.environ | login | {"CONFLICTGIS_HOME": str(bench.scratch / "home")}
        for work, acled.n_changed in (("First pull", 0), ("A week's update", CHANGES_A_WEEK)):
            command = [sys.executable, "-c", RUN, url, str(config)]
            seconds, _ = timed(lambda command=command: subprocess.check_output(command, env=environment))
            with connect(url) as connection:
                [totals] = connection.execute("SELECT count(*), sum(deaths) FROM conflict.event")
            require_agreement(totals == (n_events, n_events + acled.n_changed), "the totals")
            peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
            print(f"{work} of {n_events:,} events: {seconds:.1f} s; peak memory so far {peak_mb:,.0f} MB")


if __name__ == "__main__":
    main()
