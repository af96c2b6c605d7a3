"""CI runs this with every dependency at its lowest declared version too."""

import importlib
import pkgutil

import pytest

PACKAGES = ["conflictgis", "conflictgis.analytics", "conflictgis.db", "conflictgis.etl"]
OPTIONAL = {"torch", "distributed"}
# A script, which only Alembic can run.
ALEMBIC_ENTRY = "conflictgis.migrations.env"


@pytest.mark.parametrize("package", PACKAGES)
def test_every_module_imports(package):
    modules = list(pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."))
    assert modules
    for module in modules:
        try:
            if module.name != ALEMBIC_ENTRY:
                importlib.import_module(module.name)
        except ModuleNotFoundError as error:
            assert error.name in OPTIONAL
