"""Prints each dependency at the lowest version that pyproject.toml allows, as constraints for pip."""

import re
import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    for requirement in project["dependencies"]:
        [(name, version)] = re.findall(r"^([\w-]+)(?:\[\w+\])?>=([\d.]+)", requirement)
        print(f"{name}=={version}")
