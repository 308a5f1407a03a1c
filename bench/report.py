"""Results as Markdown tables."""

from collections.abc import Iterable
from statistics import geometric_mean, median

from bench.case import FERROLECT, UPSTREAM
from bench.comparison import Comparison, Group, grouped
from bench.results import OK, UNSUPPORTED, Result

Row = dict[str, str]


def markdown(results: list[Result]) -> str:
    groups = grouped(results)
    sections = {
        **{group.title: cases(group) for group in groups},
        "Left out": left_out(results),
        "Whole models: compiling and memory": networks(groups),
        "Summary": summary(groups),
    }
    return "\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items() if text)


def summary(groups: list[Group]) -> str:
    def row(group: Group) -> Row:
        timed = [each.ours for each in group.comparisons if each.ours.status == OK]
        over_floor = [ours.time_us / ours.floor_us for ours in timed]
        compiling = [ratio for each in group.comparisons if (ratio := _compile_ratio(each))]
        failures = len(group.comparisons) - len(timed)
        return {
            "Cases of": group.title,
            "Rows": f"{len(group.comparisons)}" + (f", {failures} failed" if failures else ""),
            "Target": f"{group.target:g}x",
            "Geometric mean": _cell(group.mean, "{:.2f}x"),
            "Lowest": _cell(min(group.speed_ups, default=None), "{:.2f}x"),
            "Time over floor, median": f"{median(over_floor):.1f}" if timed else "",
            "Compiling, against IREE": f"{geometric_mean(compiling):.1f}x" if compiling else "",
        }

    return _table([row(group) for group in groups])


def losses(groups: list[Group]) -> str:
    lost = [(g, each) for g in groups for each in g.comparisons if (each.speed_up or 1) < 1]
    lost.sort(key=lambda entry: entry[1].speed_up or 1)
    return _table([{"Cases of": group.title} | _speed(each) for group, each in lost])


def cases(group: Group) -> str:
    rows = []
    for each in group.comparisons:
        ours, iree, upstream = each.ours, each.other("iree"), each.other(UPSTREAM)
        more = {
            "Compile, ms": _cell(ours.compile_ms, "{:.0f}"),
            "IREE's, ms": _cell(iree.compile_ms if iree else None, "{:.0f}"),
            "`run`, ms": _cell(ours.run_ms, "{:.0f}"),
            "Upstream's TOSA, µs": _cell(upstream.time_us if upstream else None, "{:.1f}"),
        }
        rows.append(_speed(each) | _accuracy(each) | {k: cell for k, cell in more.items() if cell})
        if rivals := [peer for peer in each.peers if peer.has_own_row]:
            rows.append(
                _speed(each.against(rivals)) | {"Case": f"the same, against {rivals[0].form}"}
            )
    table = _table(rows)
    return table + ("\n\n† Misses Ferrolect's accuracy bound." if "†" in table else "")


def networks(groups: list[Group]) -> str:
    rows = []
    for group in groups:
        for each in group.comparisons:
            if each.ours.peak_mb and each.ours.status == OK:
                runtime, iree = each.other("onnxruntime"), each.other("iree")
                compiles = each.ours.contender == FERROLECT
                rows.append(
                    {
                        "Model": each.ours.case + group.title.removeprefix(each.ours.group),
                        "Time, ms": f"{each.ours.time_us / 1e3:.1f}",
                        "ONNX Runtime's": _cell(
                            runtime.time_us / 1e3 if runtime else None, "{:.1f}"
                        ),
                        "Compile or load, ms": _cell(each.ours.compile_ms, "{:.0f}"),
                        "IREE's": _cell(iree.compile_ms if iree and compiles else None, "{:.0f}"),
                        "Peak memory, MB": f"{each.ours.peak_mb:.0f}",
                        "ONNX Runtime's, MB": _cell(runtime.peak_mb if runtime else None, "{:.0f}"),
                    }
                )
    return _table(sorted(rows, key=lambda row: row["Model"]))


def left_out(results: list[Result]) -> str:
    return _table(
        [
            {"Case": _qualified(r.case, r.form), "Contender": r.contender, "Why": r.status[:120]}
            for r in results
            if r.status not in (OK, UNSUPPORTED)
        ]
    )


def _speed(comparison: Comparison) -> Row:
    ours, peer = comparison.ours, comparison.fastest
    return {
        "Case": _qualified(ours.case, ours.form),
        "Ferrolect, µs": f"{ours.time_us:.1f}" if ours.status == OK else "failed",
        "Floor, µs": f"{ours.floor_us:.1f}",
        "Fastest peer": _qualified(peer.contender, peer.form) + _dagger(peer) if peer else "",
        "Peer, µs": _cell(peer.time_us if peer else None, "{:.1f}"),
        "Speed-up": _cell(comparison.speed_up, "{:.2f}"),
    }


def _accuracy(comparison: Comparison) -> Row:
    measured = [each for each in [comparison.ours, *comparison.peers] if each.ulp is not None]
    if not measured:
        return {}
    accurate = [peer for peer in comparison.peers if not peer.misses_ulp_bound]
    row = {"Over accurate peers": _cell(comparison.against(accurate).speed_up, "{:.2f}")}
    return row | {f"ULP, {each.contender}": f"{each.ulp:.3g}{_dagger(each)}" for each in measured}


def _compile_ratio(comparison: Comparison) -> float | None:
    ours, iree = comparison.ours, comparison.other("iree")
    if ours.contender != FERROLECT or not (ours.compile_ms and iree and iree.compile_ms):
        return None
    return iree.compile_ms / ours.compile_ms


def _table(rows: list[Row]) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    columns = list(dict.fromkeys(key for row in sorted(rows, key=len)[::-1] for key in row))
    body = [line(row.get(column, "") for column in columns) for row in rows]
    return "\n".join([line(columns), line("---" for _ in columns), *body]) if rows else ""


def _qualified(name: str, form: str) -> str:
    return f"{name} ({form})" if form else name


def _dagger(result: Result) -> str:
    return " †" if result.misses_ulp_bound else ""


def _cell(number: float | None, template: str) -> str:
    return "" if number is None else template.format(number)
