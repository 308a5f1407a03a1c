"""The dialects' `.td` files, as TableGen reads them."""

import json
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@cache
def records():
    """Every record, by name."""
    ods = ROOT / "dialects/ods"
    mlir = subprocess.check_output(["llvm-config", "--includedir"], text=True).strip()
    includes = [f"-I{path}" for path in [ods, ROOT / "framework/build/include", mlir]]
    source = "".join(f'include "{path.name}"\n' for path in sorted(ods.glob("*.td")))
    command = ["llvm-tblgen", "--dump-json", *includes]
    return json.loads(subprocess.check_output(command, input=source, text=True))


def instances(class_name):
    """The records that derive from a class."""
    return [records()[name] for name in records()["!instanceof"].get(class_name, [])]


def follow(reference):
    """The record that a field refers to."""
    return records()[reference["def"]]


def op_name(op):
    return f"{follow(op['opDialect'])['name']}.{op['opName']}"
