"""A process beside the server that stops readers before they fill its disk, since PostgreSQL has no quotas."""

import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import psycopg

from conflictgis.db.embedded import databases, locks
from conflictgis.db.embedded.cluster import OWNER, READER, Cluster

KEPT_FREE_BYTES = 2 * 2**30
_LOOK_EVERY_S = 0.5
# A transaction has an id once it writes, and a loop of short ones is mostly caught between two.
_END_WRITERS = f"""
    SELECT usename, pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE pg_has_role(usesysid, '{READER}', 'MEMBER') AND NOT pg_has_role(usesysid, '{OWNER}', 'MEMBER')
      AND (backend_xid IS NOT NULL OR state = 'active' OR state_change > now() - interval '1 s')
"""


def guard(cluster: Cluster, kept_free_bytes: int = KEPT_FREE_BYTES) -> None:
    """Until the server stops: while space is short and still falling, end the readers' sessions that are at work."""
    before = shutil.disk_usage(cluster.data).free
    while locks.is_held(cluster.alive_lock):
        free = shutil.disk_usage(cluster.data).free
        if free < min(kept_free_bytes, before):
            with suppress(psycopg.Error), databases.as_superuser(cluster, "postgres") as admin:
                for role, _ in admin.execute(_END_WRITERS.encode()):
                    print(f"Ended a session of {role}: only {free / 2**30:.1f} GiB are free.", flush=True)
        before = free
        time.sleep(_LOOK_EVERY_S)


if __name__ == "__main__":
    guarded = Cluster(Path(sys.argv[1]))
    with locks.holding(guarded.guard_lock):
        guard(guarded)
