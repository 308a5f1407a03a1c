"""A lit format that runs a test again with stock mlir-opt and the plugin as its `ferrolect-opt`.

A test of what only the driver does opts out with `UNSUPPORTED: stock-mlir-opt`.
"""

import copy
import os
import re
import subprocess
from pathlib import Path

import lit.formats
import lit.Test

STAND_IN = Path(__file__).parent / "stock"


class AlsoThroughPlugin(lit.formats.ShTest):
    def __init__(self, folders, binaries):
        super().__init__()
        self.folders = tuple(folder + "/" for folder in folders)
        self.binaries = binaries

    def execute(self, test, lit_config):
        first = super().execute(test, lit_config)
        if first.code != lit.Test.PASS or not "/".join(test.path_in_suite).startswith(self.folders):
            return first
        if b"ferrolect-opt" not in Path(test.getSourcePath()).read_bytes():
            return first

        again = lit.Test.Test(test.suite, test.path_in_suite, self.with_stand_in(test.config))
        second = super().execute(again, lit_config)
        if second.code == lit.Test.UNSUPPORTED:
            return first
        second.output = f"Through stock mlir-opt with the plugin:\n{second.output}"
        return second

    def with_stand_in(self, config):
        usage = subprocess.check_output([self.binaries / "ferrolect-opt", "--help"], text=True)
        passes = re.findall(r"^ {6}--([\w-]+)", usage, re.MULTILINE)
        config = copy.copy(config)
        config.available_features = config.available_features | {"stock-mlir-opt"}
        config.environment = config.environment | {
            "PATH": f"{STAND_IN}{os.pathsep}{config.environment['PATH']}",
            "FERROLECT_BINARIES": str(self.binaries),
            "FERROLECT_PASSES": " ".join(passes),
        }
        return config
