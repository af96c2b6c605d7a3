"""Time the product beside each baseline, check that the answers agree, and print the ratios."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks import speed
from benchmarks.harness import open_bench


def main() -> None:
    topics = [module.name for module in pkgutil.iter_modules(speed.__path__) if module.name[0] != "_"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=topics, default=topics)
    arguments = parser.parse_args()
    print("| Work | Baseline | Baseline, s | conflictgis, s | Ratio |\n|---|---|--:|--:|--:|")
    for topic in arguments.only:
        with open_bench(arguments.data_folder) as bench:
            for row in importlib.import_module(f"benchmarks.speed.{topic}").compare(bench):
                times = f"{row.baseline_seconds:.2f} | {row.product_seconds:.2f}"
                ratio = row.baseline_seconds / row.product_seconds
                print(
                    f"| {row.work} | {row.baseline} | {times} | {ratio:.{1 if ratio >= 2 else 2}f}x |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
