"""What is kept of a run: a row for each contender in each case, saved as TSV."""

import csv
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from bench.case import OURS

OK = "ok"
UNSUPPORTED = "unsupported"


@dataclass
class Result:
    group: str
    case: str
    form: str
    contender: str
    threads: int
    processor: str
    seed: int
    """Of the run's drawn cases."""
    target: float
    floor_us: float
    status: str = OK
    time_us: float = 0
    """The median of the quietest round, less Python's share."""
    median_round_us: float = 0
    call_overhead_us: float = 0
    compile_ms: float | None = None
    run_ms: float | None = None
    peak_mb: float | None = None
    error: float | None = None
    ulp: float | None = None
    misses_ulp_bound: bool = False
    has_own_row: bool = False
    """Whether Ferrolect is also compared with this form alone."""

    @property
    def is_ours(self) -> bool:
        return self.contender in OURS


def save(path: Path, results: Iterable[Result]) -> None:
    def cell(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.6g}".replace("inf", "Infinity")
        return json.dumps(value) if isinstance(value, bool) else value

    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.writer(file, "excel-tab", lineterminator="\n")
        writer.writerow(field.name for field in fields(Result))
        writer.writerows(map(cell, asdict(result).values()) for result in results)


def load(path: Path) -> list[Result]:
    def parsed(row: dict[str, str]) -> dict[str, Any]:
        texts = {field.name for field in fields(Result) if field.type is str}
        return {k: cell if k in texts else json.loads(cell or "null") for k, cell in row.items()}

    with path.open(newline="") as file:
        return [Result(**parsed(row)) for row in csv.DictReader(file, dialect="excel-tab")]
