"""Recompute a method's figures through the product, and print them as one JSON object."""

import argparse
import importlib
import json
import pkgutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks import figures
from benchmarks.harness import open_bench


def main() -> None:
    methods = [module.name for module in pkgutil.iter_modules(figures.__path__) if module.name[0] != "_"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=methods)
    parser.add_argument("data_folder", type=Path)
    arguments = parser.parse_args()
    with open_bench(arguments.data_folder) as bench:
        result = importlib.import_module(f"benchmarks.figures.{arguments.method}").figures(bench)
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
