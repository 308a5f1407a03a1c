"""A dot for every case's speed-up, in a row for each group, as SVG."""

from math import log2
from xml.etree import ElementTree

from bench.comparison import Group

LABELS, PLOT, MARGIN, TOP, ROW = 330, 480, 60, 56, 20
# The axis, in powers of two. A dot beyond it is drawn at its end.
LOWEST, HIGHEST = -2, 4
INK, RULE, WIN, LOSS, TARGET = "#1f2328", "#d0d7de", "#0969da", "#cf222e", "#1a7f37"


def svg(groups: list[Group]) -> str:
    groups = [group for group in groups if group.mean]
    width, bottom = LABELS + PLOT + MARGIN, TOP + ROW * len(groups)
    root = ElementTree.Element(
        "svg",
        {"font-family": "sans-serif", "font-size": "12", "fill": INK},
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {bottom + ROW}",
    )

    def add(tag: str, text: str | None = None, **attributes: object) -> None:
        named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        ElementTree.SubElement(root, tag, named).text = text

    add("rect", width="100%", height="100%", fill="white")
    legend = "Speed-up over the fastest peer. Dots: cases. Black: geometric mean. Green: target."
    add("text", legend, x=width / 2, y=18, text_anchor="middle")
    for tick in (2.0**power for power in range(LOWEST, HIGHEST + 1)):
        x = _x(tick)
        add("line", x1=x, x2=x, y1=TOP - 8, y2=bottom, stroke=INK if tick == 1 else RULE)
        add("text", f"{tick:g}x", x=x, y=TOP - 14, text_anchor="middle")
    for number, group in enumerate(groups):
        assert group.mean
        y = TOP + ROW * number + ROW // 2
        add("text", group.title, x=LABELS - 12, y=y + 4, text_anchor="end")
        add("text", f"{group.mean:.2f}x", x=width - 8, y=y + 4, text_anchor="end")
        for ratio in group.speed_ups:
            add("circle", cx=_x(ratio), cy=y, r=4, fill=LOSS if ratio < 1 else WIN, opacity=0.55)
        for ratio, colour in ((group.target, TARGET), (group.mean, INK)):
            add("rect", x=_x(ratio) - 1, y=y - 8, width=3, height=16, fill=colour)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode") + "\n"


def _x(ratio: float) -> int:
    share = (log2(ratio) - LOWEST) / (HIGHEST - LOWEST)
    return round(LABELS + PLOT * min(max(share, 0), 1))
