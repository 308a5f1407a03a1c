# RUN: %python %s %root
"""Crates depend on one another only as the code map in docs/architecture.md says."""

import sys
import tomllib
from pathlib import Path

root = Path(sys.argv[1])
MLIR = {"llvm-sys", "melior", "mlir-sys", "tblgen"}
FRAMEWORK = {"ferrolect-build", "ferrolect-framework"}
ALLOWED = {
    "framework/build": MLIR,
    "framework/library": MLIR | {"ferrolect-build"},
    "scalar": set(),
    "runtime": set(),
    "tools/files": {"ferrolect-runtime"},
    "dialects": FRAMEWORK | {"ferrolect-scalar"},
    "passes": FRAMEWORK | {"ferrolect-scalar", "ferrolect-dialects"},
}

for folder, allowed in ALLOWED.items():
    manifest = tomllib.loads((root / folder / "Cargo.toml").read_text())
    names = {*manifest.get("dependencies", {}), *manifest.get("build-dependencies", {})}
    used = {name for name in names if name.startswith("ferrolect") or name in MLIR}
    assert used <= allowed, (folder, used - allowed)
