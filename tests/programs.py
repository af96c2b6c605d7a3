"""Tests that need another program skip without it, except in CI, where a skip would hide a fault."""

import os

import pytest


def require_program(name, is_installed):
    if not is_installed:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
