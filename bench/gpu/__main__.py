"""`python -m bench.gpu` prints a row for each workload, and fails if a value is wrong."""

import argparse
import multiprocessing
import os
import re
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import torch

from bench.gpu.jobs import JOBS
from bench.gpu.measure import COLUMNS, measure


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/ferrolect"))
    parser.add_argument("--folder", type=Path, default=Path("target/bench-gpu"))
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--no-compile", action="store_true", help="leave torch.compile out")
    parser.add_argument("--jobs", type=int, default=2, help="workloads to prepare at once")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    processes = multiprocessing.get_context("spawn")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; times in µs\n")
    print("| Workload |", " | ".join(COLUMNS), "|\n|---|" + "--:|" * len(COLUMNS), flush=True)

    def measure_apart(name: str) -> tuple[list[str], bool]:
        """It gets a process, since a fault spoils a whole context."""
        arguments = name, options.binary, options.folder, not options.no_compile
        try:
            with ProcessPoolExecutor(1, processes) as process:
                return process.submit(measure, *arguments).result()
        except Exception:
            traceback.print_exc()
            return [""] * len(COLUMNS), False

    names, failed = [name for name in JOBS if re.search(options.only, name)], []
    with ThreadPoolExecutor(options.jobs) as pool:
        for name, (cells, is_right) in zip(names, pool.map(measure_apart, names), strict=True):
            print("|", " | ".join([name, *cells]), "|", flush=True)
            failed += [] if is_right else [name]
    print(f"\n{len(names)} workloads; wrong or failed: {', '.join(failed) or 'none'}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
