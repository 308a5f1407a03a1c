"""Rewrites the measured parts of docs/benchmarks.md, and its chart, from bench/published."""

import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from bench import chart, report
from bench.comparison import grouped
from bench.results import Result, load

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
RESULTS = Path(__file__).with_name("published")
PACKAGES = {
    "ONNX Runtime": "onnxruntime",
    "OpenVINO": "openvino",
    "IREE": "iree-base-compiler",
    "JAX": "jax",
    "PyTorch": "torch",
    "TVM": "apache-tvm",
    "OpenCV": "opencv-python-headless",
    "NumPy": "numpy",
}


def publish(suites: Iterable[str]) -> None:
    patterns = [f"{suite}{variant}.tsv" for variant in ("", ".*") for suite in suites]
    paths = [path for pattern in patterns for path in sorted(RESULTS.glob(pattern))]
    results = [result for path in paths for result in load(path)]
    groups = grouped(results)
    tables = {group.title: report.cases(group) for group in groups}
    tables["Left out"] = report.left_out(results)
    parts = {
        "setting": _setting(results),
        "summary": report.summary(groups),
        "models": report.networks(groups),
        "losses": report.losses(groups) or "None.",
        "cases": "\n".join(
            f"<details><summary>{title}</summary>\n\n{table}\n\n</details>"
            for title, table in tables.items()
            if table
        ),
    }

    def fill(marks: re.Match[str]) -> str:
        return f"<!-- measured {marks[1]} -->\n{parts[marks[1]]}\n<!-- end -->"

    PAGE.write_text(re.sub(r"(?s)<!-- measured (\w+) -->.*?<!-- end -->", fill, PAGE.read_text()))
    PAGE.with_suffix(".svg").write_text(chart.svg(groups))


def _setting(results: list[Result]) -> str:
    processors = " and ".join(dict.fromkeys(result.processor for result in results))
    seeds = dict.fromkeys(str(r.seed) for r in results if r.group.endswith("drawn"))
    peers = ", ".join(f"{name} {version(package)}" for name, package in PACKAGES.items())
    return (
        f"- **Processor:** {processors}, with {max(result.threads for result in results)} threads"
        f" unless a row says otherwise.\n- **Peers:** {peers}.\n"
        f"- **Seed of the drawn cases:** {', '.join(seeds) or 'none were run'}."
    )
