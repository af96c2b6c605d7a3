import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.programs import require_program

QGIS_PYTHON = os.environ.get("CONFLICTGIS_TEST_QGIS_PYTHON", "/usr/bin/python3")


@pytest.fixture(scope="module", autouse=True)
def service_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("service") / "pg_service.conf"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PGSERVICEFILE", str(path))
        yield path


@pytest.fixture
def qgis(tmp_path):
    """Calls a function of probe.py in a fresh QGIS, whose clock is far from UTC."""
    check = [QGIS_PYTHON, "-c", "import importlib.util as u; assert u.find_spec('qgis')"]
    require_program("QGIS", Path(QGIS_PYTHON).exists() and not subprocess.run(check).returncode)
    settings = {
        "QT_QPA_PLATFORM": "offscreen",
        "TZ": "America/Bogota",
        "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path),
    }
    with subprocess.Popen(
        [QGIS_PYTHON, Path(__file__).with_name("probe.py")],
        env=os.environ | settings,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def call(*arguments):
            print(json.dumps(arguments, default=str), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call
        process.kill()
