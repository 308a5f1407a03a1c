"""The code that the tutorial's page shows is the code that is compiled and tested."""

# RUN: %python %s %root

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
files = [path for path in (root / "examples/clock").rglob("*") if path.is_file()]
sources = [path.read_text() for path in files]
page = (root / "docs/writing-a-dialect.md").read_text()
excerpts = re.findall(r"^```(?:rust|tablegen|mlir)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
assert excerpts
for excerpt in excerpts:
    assert any(excerpt in source for source in sources), excerpt
