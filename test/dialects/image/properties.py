# RUN: %python %s
# UNSUPPORTED: stock-mlir-opt
"""Random resizes, alone and fused, against the oracle. `--help` shows how to run more of them."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import RefusedError, run, type_of
from resize_cases import Case


def check(case, options):
    case.check(*run(case.module, case.inputs, *case.options, *options))
    if case.is_folded:
        command = ["ferrolect-opt", "--canonicalize"]
        folded = subprocess.check_output(command, input=case.module, text=True)
        assert "image.resize" not in folded, "a resize of a constant was not folded"


def save(case, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.mlir").write_text(case.module)
    for index, array in enumerate(case.inputs):
        np.save(folder / f"in{index}.npy", array)


def main():
    parser = argparse.ArgumentParser(epilog="Other options, such as --cpu, go to `ferrolect run`.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the index of the first case")
    parser.add_argument("--cases", type=int, default=40)
    parser.add_argument("--keep", type=Path, help="a folder for the files of failing cases")
    arguments, options = parser.parse_known_args()

    failures = 0
    for index in range(arguments.first, arguments.first + arguments.cases):
        case = Case(arguments.seed, index)
        try:
            check(case, options)
        except (AssertionError, RefusedError) as error:
            failures += 1
            inputs = [a.tolist() if a.ndim == 1 else type_of(a) for a in case.inputs]
            print(f"case {index}: {error}\n{' '.join(case.options)}, on {inputs}")
            print(re.sub(r"dense<[^>]{64,}>", "dense<...>", case.module), flush=True)
            if arguments.keep:
                save(case, arguments.keep / str(index))
    print(f"{failures} of {arguments.cases} cases failed")
    return bool(failures)


sys.exit(main())
