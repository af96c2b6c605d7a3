"""The files of one embedded server: its data, passwords, port and log."""

import json
import os
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import quote

from conflictgis.errors import UsageError

SUPERUSER = "postgres"
OWNER = "conflictgis"
LOADER = "conflictgis_loader"
READER = "conflictgis_reader"
HOST = "127.0.0.1"


def default_home() -> Path:
    """CONFLICTGIS_HOME, else the user's data directory."""
    if chosen := os.environ.get("CONFLICTGIS_HOME"):
        return Path(os.path.expanduser(chosen))  # noqa: PTH111 (the method fails on an unknown ~name)
    import platformdirs

    return platformdirs.user_data_path("conflictgis", appauthor=False)


def random_port() -> int:
    """Below the range that systems hand out to outgoing connections."""
    return 15432 + secrets.randbelow(10_000)


@dataclass
class State:
    port: int
    passwords: dict[str, str]
    database_oids: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Cluster:
    folder: Path

    @classmethod
    def at(cls, home: Path | None) -> Cluster:
        return cls(Path(home or default_home()).absolute() / "server")

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def log(self) -> Path:
        return self.folder / "server.log"

    @property
    def state_file(self) -> Path:
        return self.folder / "credentials.json"

    @property
    def reader_password_file(self) -> Path:
        return self.folder / "reader.pgpass"

    @property
    def place_file(self) -> Path:
        """Names the folder in which the server last started."""
        return self.folder / "place"

    @property
    def guard_lock(self) -> Path:
        """Exists once the server has users, and is held by the process that guards its disk."""
        return self.folder / "guard.lock"

    def is_copy(self) -> bool:
        """Whether it last started in another folder, which still holds the same server."""
        try:
            original = Cluster(Path(os.fsdecode(self.place_file.read_bytes())))
            return not original.folder.samefile(self.folder) and (
                original.read_state().passwords[SUPERUSER] == self.read_state().passwords[SUPERUSER]
            )
        except PermissionError:
            return True
        except OSError, UsageError:
            return False

    @property
    def setup_lock(self) -> Path:
        """Held by whoever is starting, stopping or preparing the server."""
        return self.folder / "setup.lock"

    @property
    def alive_lock(self) -> Path:
        """Inherited by every server process, so the kernel frees it when the last one is gone."""
        return self.folder / "alive.lock"

    def read_state(self) -> State:
        try:
            return State(**json.loads(self.state_file.read_bytes()))
        except FileNotFoundError, ValueError, TypeError:
            raise UsageError(
                f"The server's passwords in {self.state_file} are missing or damaged. Put that file back, "
                "or set CONFLICTGIS_HOME to a new folder and restore a backup there."
            ) from None

    def write_state(self, state: State) -> None:
        draft = self.state_file.with_suffix(".new")
        with open(draft, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            json.dump(asdict(state), file, indent=2)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.state_file)

    def has_database(self, name: str) -> bool:
        """Whether the database was set up and has not been dropped since, without connecting."""
        oid = self.read_state().database_oids.get(name)
        return oid is not None and (self.data / "base" / str(oid)).is_dir()

    def url(self, role: str, database: str) -> str:
        state = self.read_state()
        return f"postgresql://{role}:{state.passwords[role]}@{HOST}:{state.port}/{quote(database, safe='')}"
