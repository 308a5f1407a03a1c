"""Measurements as Markdown tables and as TSV."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from bench.case import FERROLECT_DYNAMIC, UPSTREAM, Case
from bench.measure import OK, UNSUPPORTED, Measurement

Row = dict[str, str]


@dataclass(frozen=True)
class Outcome:
    case: Case
    measurements: list[Measurement]
    also_against: str | None

    def title(self, measurement: Measurement) -> str:
        return _qualified(self.case.name, measurement.form)


def markdown(outcomes: list[Outcome]) -> str:
    groups: dict[str, list[tuple[Outcome, Measurement]]] = defaultdict(list)
    for outcome in outcomes:
        for ours in outcome.measurements:
            if ours.is_ours:
                suffix = ", sizes given at run time" if ours.contender == FERROLECT_DYNAMIC else ""
                groups[outcome.case.group + suffix].append((outcome, ours))

    sections = [f"## {title}\n\n{_speed_table(entries)}" for title, entries in groups.items()]
    if rows := [row for entries in groups.values() for row in _compile_rows(entries)]:
        sections.append(f"## Compile time\n\n{_table(rows)}")
    if rows := _left_out(outcomes):
        sections.append(f"## Left out\n\n{_table(rows)}")
    return "\n\n".join(sections)


def write_tsv(path: Path, outcomes: list[Outcome]) -> None:
    rows = [_tsv_row(outcome.case, each) for outcome in outcomes for each in outcome.measurements]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def _speed_table(entries: list[tuple[Outcome, Measurement]]) -> str:
    rows, ratios = [], []
    for outcome, ours in entries:
        others = [each for each in outcome.measurements if not each.is_ours and each.status == OK]
        peers = [each for each in others if each.contender != UPSTREAM]
        upstream = {
            f"{each.contender}, µs": f"{each.time_us:.1f}"
            for each in others
            if (each.contender, each.form) == (UPSTREAM, ours.form)
        }
        row = _comparison(outcome.title(ours), ours, peers)
        rows.append(row | _accuracy(ours, peers) | upstream)
        if ratio := _ratio(ours, peers):
            ratios.append(ratio)
        if rivals := [peer for peer in peers if peer.form == outcome.also_against]:
            rows.append(_comparison(f"the same, against {outcome.also_against}", ours, rivals))

    paragraphs = [_table(rows)]
    if ratios:
        paragraphs.append(
            f"Against the fastest peer in {len(ratios)} of {len(entries)} cases: "
            f"geometric mean {geometric_mean(ratios):.2f}x, lowest {min(ratios):.2f}x."
        )
    if "†" in paragraphs[0]:
        paragraphs.append("† Misses Ferrolect's accuracy bound.")
    return "\n\n".join(paragraphs)


def _ratio(ours: Measurement, peers: list[Measurement]) -> float | None:
    if ours.status != OK or not peers:
        return None
    return min(peer.time_us for peer in peers) / ours.time_us


def _comparison(title: str, ours: Measurement, peers: list[Measurement]) -> Row:
    row = {"Case": title, "Ferrolect, µs": f"{ours.time_us:.1f}" if ours.status == OK else "failed"}
    if peers:
        fastest = min(peers, key=lambda peer: peer.time_us)
        row["Fastest peer"] = _qualified(fastest.contender, fastest.form) + _dagger(fastest)
        row["Peer, µs"] = f"{fastest.time_us:.1f}"
    return row | {"Speed-up": _cell(_ratio(ours, peers), ".2f")}


def _accuracy(ours: Measurement, peers: list[Measurement]) -> Row:
    measured = [each for each in [ours, *peers] if each.ulp is not None]
    if not measured:
        return {}
    accurate = [peer for peer in peers if not peer.misses_ulp_bound]
    row = {"Over accurate peers": _cell(_ratio(ours, accurate), ".2f")}
    return row | {f"ULP, {each.contender}": f"{each.ulp:.3g}{_dagger(each)}" for each in measured}


def _compile_rows(entries: list[tuple[Outcome, Measurement]]) -> list[Row]:
    return [
        {
            "Case": outcome.title(ours),
            "Ferrolect, ms": f"{ours.compile_ms:.0f}",
            "IREE, ms": _qualified(f"{iree.compile_ms:.0f}", iree.form),
            "Speed-up": f"{iree.compile_ms / ours.compile_ms:.1f}",
        }
        for outcome, ours in entries
        for iree in outcome.measurements
        if iree.contender == "iree" and ours.compile_ms and iree.compile_ms
    ]


def _left_out(outcomes: list[Outcome]) -> list[Row]:
    return [
        {"Case": outcome.title(each), "Contender": each.contender, "Why": each.status}
        for outcome in outcomes
        for each in outcome.measurements
        if each.status not in (OK, UNSUPPORTED)
    ]


def _tsv_row(case: Case, measurement: Measurement) -> Row:
    timed = measurement.status == OK
    return {
        "group": case.group,
        "case": case.name,
        "form": measurement.form,
        "contender": measurement.contender,
        "time_us": f"{measurement.time_us:.2f}" if timed else "",
        "median_round_us": f"{median(measurement.round_medians_us):.2f}" if timed else "",
        "call_overhead_us": f"{measurement.call_overhead_us:.2f}",
        "compile_ms": _cell(measurement.compile_ms, ".1f"),
        "error": _cell(measurement.error, ".2g"),
        "ulp": _cell(measurement.ulp, ".3g"),
        "status": measurement.status,
    }


def _table(rows: list[Row]) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    columns = list(dict.fromkeys(key for row in sorted(rows, key=len)[::-1] for key in row))
    body = [line(row.get(column, "") for column in columns) for row in rows]
    return "\n".join([line(columns), line("---" for _ in columns), *body])


def _qualified(name: str, form: str) -> str:
    return f"{name} ({form})" if form else name


def _dagger(measurement: Measurement) -> str:
    return " †" if measurement.misses_ulp_bound else ""


def _cell(number: float | None, spec: str) -> str:
    return "" if number is None else format(number, spec)
