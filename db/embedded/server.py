"""Starting and stopping the server, and telling whether it runs."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

from conflictgis.db.embedded import locks
from conflictgis.db.embedded.cluster import HOST, Cluster, random_port
from conflictgis.errors import UsageError

# Recovery after a crash replays up to max_wal_size of log.
_PATIENCE_S = 600
_START_ATTEMPTS = 3
_RESERVED_FOR_JOBS = 10


def is_ready(cluster: Cluster) -> bool:
    if not locks.is_held(cluster.alive_lock):
        return False
    try:
        pid_file = (cluster.data / "postmaster.pid").read_bytes().splitlines()
    except FileNotFoundError:
        return False
    return len(pid_file) >= 8 and pid_file[7].strip() == b"ready" and _is_taken(int(pid_file[3]))


def ensure_started(cluster: Cluster) -> None:
    if is_ready(cluster):
        return
    if sys.platform == "win32":
        raise UsageError(
            "The embedded server does not run on Windows. Use WSL, or name a PostGIS server with --db."
        )
    from conflictgis.db.embedded import initialise

    cluster.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locks.holding(cluster.setup_lock) as lock:
        if not cluster.data.exists():
            initialise.create_data_directory(cluster, lock)
        if not _settle(cluster):
            start = _start_apart if cluster.is_copy() else _start
            while locks.is_held(cluster.guard_lock):
                # The last server's guard is about to notice that it has gone.
                time.sleep(0.05)
            start(cluster)
            cluster.place_file.write_bytes(os.fsencode(cluster.folder))
            start_guard(cluster)


def _start_apart(cluster: Cluster) -> None:
    """A copy of a home gets its own port and passwords, so that the original's URLs never reach it."""
    from conflictgis.db.embedded import databases

    state = cluster.read_state()
    state.port = next(port for port in iter(random_port, None) if abs(port - state.port) > 100)
    cluster.write_state(state)
    _start(cluster)
    databases.renew_passwords(cluster)


def start_guard(cluster: Cluster) -> None:
    if cluster.guard_lock.exists() and not locks.is_held(cluster.guard_lock):
        with cluster.log.open("ab") as log:
            command = [sys.executable, "-P", "-m", "conflictgis.db.embedded.disk_guard", str(cluster.folder)]
            # Through a shell that leaves at once, so that the guard is nobody's child.
            detached = ["sh", "-c", '"$@" &', "sh", *command]
            subprocess.run(detached, cwd="/", stdout=log, stderr=log, start_new_session=True, check=True)


def stop(cluster: Cluster) -> None:
    if not locks.is_held(cluster.alive_lock):
        return
    from conflictgis.db.embedded import programs

    with locks.holding(cluster.setup_lock):
        if _settle(cluster):
            arguments = ("stop", "--mode=fast", "--silent", f"--timeout={_PATIENCE_S}")
            programs.run("pg_ctl", *arguments, data=cluster.data, log=cluster.log)
            if _settle(cluster):
                raise programs.failure("stop", cluster.log)


def _settle(cluster: Cluster) -> bool:
    """Wait out a server that is starting, stopping or dying. True if it ends up running."""
    deadline, announce_at = time.monotonic() + _PATIENCE_S, time.monotonic() + 2
    while locks.is_held(cluster.alive_lock):
        if is_ready(cluster):
            return True
        if time.monotonic() > announce_at:
            print(
                "Waiting for the embedded server, which is starting up or shutting down...", file=sys.stderr
            )
            announce_at = float("inf")
        if time.monotonic() > deadline:
            raise UsageError(f"The embedded server neither answers nor exits. See its log, {cluster.log}.")
        time.sleep(0.05)
    return False


def _start(cluster: Cluster) -> None:
    from conflictgis.db import service_file
    from conflictgis.db.embedded import programs

    state = cluster.read_state()
    if cluster.log.exists():
        cluster.log.replace(cluster.log.with_suffix(".previous.log"))
    for _ in range(_START_ATTEMPTS):
        if _is_taken(state.port):
            while _is_taken(state.port):
                state.port += 1
            cluster.write_state(state)
            with suppress(OSError):
                service_file.follow_port(cluster.reader_password_file, state.port)
        with locks.holding(cluster.alive_lock) as alive:
            # No server process holds the lock, so this file is stale even if its number is in use again.
            (cluster.data / "postmaster.pid").unlink(missing_ok=True)
            options = f"--options=-p {state.port} -c reserved_connections={_RESERVED_FOR_JOBS}"
            arguments = ("start", "--silent", f"--timeout={_PATIENCE_S}", options)
            if programs.run("pg_ctl", *arguments, data=cluster.data, log=cluster.log, keep_open=[alive]):
                return
        if not _is_taken(state.port):
            break
    raise programs.failure("start", cluster.log)


def _is_taken(port: int) -> bool:
    """By binding rather than connecting, so that no other program's socket is disturbed."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError:
            return True
    return False
