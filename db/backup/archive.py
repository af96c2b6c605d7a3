"""A backup's file: pg_dump's custom format, and after it a ZIP archive with what pg_dump leaves out."""

import json
import re
import subprocess
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO

from conflictgis.db import client_tools
from conflictgis.errors import UsageError

_MANIFEST = "conflictgis.json"
_END_OF_HEADER = b"SET row_security = off;\n"


@dataclass
class Manifest:
    # The server and the database that it was taken from.
    origin: str
    users: list[str]
    roles: list[str]
    # By their oids there, the materialized views' names, and their rows' digests if they were populated.
    materialized: dict[str, tuple[str, str | None]]

    def write(self, appendix: zipfile.ZipFile) -> None:
        appendix.writestr(_MANIFEST, json.dumps(asdict(self)))


@dataclass
class Entry:
    """A line of pg_restore's table of contents."""

    number: int
    catalogue: int
    oid: str
    # Its kind, schema, name and owner.
    text: str
    needs: list[int] = field(default_factory=list)

    @property
    def is_data(self) -> bool:
        return self.catalogue == 0 and self.text.startswith("TABLE DATA ")

    @property
    def is_large_object(self) -> bool:
        return self.text.startswith(("BLOB", "LARGE OBJECT"))

    @property
    def is_materialized_view(self) -> bool:
        return self.catalogue != 0 and self.text.startswith("MATERIALIZED VIEW ")

    @property
    def is_ours(self) -> bool:
        return bool(re.match(r"[A-Z ]+ (- )?conflict(_store)? ", self.text))


def is_dump(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(5) == b"PGDMP"


class Archive:
    def __init__(self, path: Path, tools: Path) -> None:
        self.path, self._pg_restore = path, tools / "pg_restore"
        if not is_dump(path):
            raise UsageError(f"{path} is not a backup. Give a file that `conflictgis db backup` wrote.")
        with self._output("--list", "--verbose") as output:
            listing = output.read().decode(errors="replace")
        self.database = re.findall(r"(?m)^; +dbname: (.*)", listing)[0]
        entries = {}
        for number, catalogue, oid, text, needs in re.findall(
            r"(?m)^(\d+); (\d+) (\d+) (.*)(?:\n;\tdepends on:(.*))?", listing
        ):
            entries[number] = Entry(int(number), int(catalogue), oid, text, list(map(int, needs.split())))
        self.entries = list(entries.values())
        owners = re.findall(r"(?m)^\d+; \d+ \d+ SCHEMA - conflict_store (.*)", listing)
        if not owners:
            raise UsageError(f"{path} is a backup of some other database, not of conflictgis.")
        self.owner: str = owners[0]
        self.manifest = self._read_manifest()

    def _read_manifest(self) -> Manifest | None:
        """0.1.0 wrote none."""
        if not zipfile.is_zipfile(self.path):
            return None
        with self.appended(_MANIFEST) as file:
            return Manifest(**json.load(file))

    @contextmanager
    def appended(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with zipfile.ZipFile(self.path) as appendix, appendix.open(name) as file:
                yield file
        except (zipfile.BadZipFile, KeyError) as error:
            raise self.damaged(str(error)) from None

    def damaged(self, cause: str) -> UsageError:
        return UsageError(f"{self.path} is damaged or cut off ({cause}), and nothing was restored.")

    @contextmanager
    def stream(self, entries: Iterable[Entry], with_owners: bool = False) -> Iterator[IO[bytes]]:
        """The entries' SQL and rows, from after the settings with which pg_restore starts."""
        with tempfile.NamedTemporaryFile("w") as chosen:
            chosen.writelines(f"{entry.number};\n" for entry in entries)
            chosen.flush()
            options = ["--file=-", "--no-tablespaces", f"--use-list={chosen.name}"]
            with self._output(*options, *([] if with_owners else ["--no-owner"])) as output:
                for line in output:
                    if line == _END_OF_HEADER:
                        break
                yield output

    def script(self, entries: Iterable[Entry], with_owners: bool = False) -> bytes:
        with self.stream(entries, with_owners) as output:
            return re.sub(rb"\n\\unrestrict \w+\s*\Z", b"", output.read())

    @contextmanager
    def _output(self, *options: str) -> Iterator[IO[bytes]]:
        command = [str(self._pg_restore), *options, str(self.path.absolute())]
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process,
        ):
            assert process.stdout
            try:
                yield process.stdout
            finally:
                while process.stdout.read(1 << 20):
                    pass
                # Its failure is the cause of whatever the reader made of half a row.
                if process.wait():
                    errors.seek(0)
                    raise self.damaged(client_tools.cause(errors.read()))
