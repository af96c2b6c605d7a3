"""Making a new data directory."""

import os
import secrets
import shutil
import sys
import tempfile

from conflictgis.db.embedded import programs
from conflictgis.db.embedded.cluster import (
    HOST,
    LOADER,
    OWNER,
    READER,
    SUPERUSER,
    Cluster,
    State,
    random_port,
)


def _settings() -> dict[str, str]:
    """For bulk loads and analytics on a machine that also does other work. ALTER SYSTEM overrides them."""
    memory_mb = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2**20
    return {
        "listen_addresses": HOST,
        "unix_socket_directories": "",
        "timezone": "UTC",
        "shared_buffers": f"{min(max(memory_mb // 16, 128), 1024)}MB",
        "effective_cache_size": f"{memory_mb // 2}MB",
        "work_mem": "64MB",
        "maintenance_work_mem": "256MB",
        "temp_buffers": "128MB",
        "wal_level": "minimal",
        "max_wal_senders": "0",
        "max_wal_size": "4GB",
        "checkpoint_timeout": "15min",
        "default_toast_compression": "lz4",
        "jit": "off",
        "random_page_cost": "1.1",
        "log_checkpoints": "off",
        # A killed client's query stops, and frees its locks, instead of running to its end.
        "client_connection_check_interval": "1s",
        # Containers cap POSIX shared memory at 64 MB, which one parallel join can pass.
        "dynamic_shared_memory_type": "sysv" if sys.platform == "linux" else "posix",
    }


def create_data_directory(cluster: Cluster, lock: int) -> None:
    """All or nothing: the directory gets its name only once it is complete."""
    passwords = {role: secrets.token_hex(16) for role in (SUPERUSER, OWNER, LOADER, READER)}
    cluster.write_state(State(port=random_port(), passwords=passwords))
    draft = cluster.data.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    programs.hand_over(draft)
    with tempfile.TemporaryFile(dir=cluster.folder) as password_file:
        password_file.write(passwords[SUPERUSER].encode())
        password_file.seek(0)
        programs.hand_over(password_file.fileno())
        succeeded = programs.run(
            "initdb",
            f"--username={SUPERUSER}",
            f"--pwfile=/dev/fd/{password_file.fileno()}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            # The built-in locale sorts alike on every system, so an OS upgrade cannot spoil an index.
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
            "--no-instructions",
            *(f"--set={name}={value}" for name, value in _settings().items()),
            data=draft,
            log=cluster.log,
            keep_open=[password_file.fileno(), lock],
        )
    if not succeeded:
        raise programs.failure("be set up", cluster.log)
    draft.rename(cluster.data)
