"""Runs random legal `tosa.resize` ops through Arm's reference model and through `ferrolect run`."""

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import ml_dtypes
import numpy as np
import resize_oracle
from harness import run, tensor, type_of
from resize_cases import draw_image
from resize_oracle import Axis, is_float

FLOATS = [(name, name) for name in ("f16", "bf16", "f32")]
KINDS = [
    *(("BILINEAR", *pair) for pair in [("i8", "i32"), ("i16", "i48"), *FLOATS]),
    *(("NEAREST_NEIGHBOR", *pair) for pair in [("i8", "i8"), ("i16", "i16"), *FLOATS]),
]
CASES_PER_MODULE = 40
# The model can hang in its crash handler.
TIMEOUT_SECONDS = 300


def draw_axis(draw):
    """An input extent, an output extent, and parameters within TOSA's limits at level 8k."""
    while True:
        source, target = draw.randint(1, 24), draw.randint(1, 40)
        n = draw.randint(1, draw.choice([4, 16, 2048]))
        d = max(1, round(n * source / target * draw.uniform(0.6, 1.2)))
        offset = draw.randint(-n, n * draw.choice([1, 1, 16]) - 1)
        axis = Axis.between(source, target, n, d, offset)
        if d < 16 * n and n <= 256 * d and -16 * n <= axis.border < n:
            return source, target, axis


class Case:
    def __init__(self, seed, index):
        draw = random.Random(f"{seed}/{index}")
        self.index, (self.mode, self.element, result) = index, KINDS[index % len(KINDS)]
        sources, targets, self.axes = zip(draw_axis(draw), draw_axis(draw), strict=True)
        batch, channels = draw.randint(1, 2), draw.choice([1, 2, 3, 4, 17])
        self.image = draw_image(draw, (batch, *sources, channels), self.element, finite=True)
        self.result = tensor((batch, *targets, channels), result)

    def lines(self):
        """In the generic form, which the newer MLIR in Arm's tools reads too."""
        names, types = [f"%x{self.index}"], [type_of(self.image)]
        for role, entries in resize_oracle.operands(*self.axes).items():
            names.append(f"%{role}{self.index}")
            types.append(f"!tosa.shape<{len(entries)}>")
            values = f"dense<{entries}> : tensor<{len(entries)}xindex>"
            yield f'{names[-1]} = "tosa.const_shape"() {{values = {values}}} : () -> {types[-1]}'
        yield (
            f'%y{self.index} = "tosa.resize"({", ".join(names)})'
            f" {{mode = #tosa.resize_mode<{self.mode}>}} : ({', '.join(types)}) -> {self.result}"
        )

    def verdict(self, ours, theirs):
        if type_of(ours) != type_of(theirs):
            return "WRONG"
        if np.array_equal(ours, theirs):
            return "identical"
        if not is_float(ours.dtype):
            return "WRONG"
        if self.mode == "BILINEAR":
            # Ours is within 4 ULP of the largest sample; the model rounds each of its steps.
            largest = np.abs(self.image.astype(np.float64)).max()
            gap = np.abs(ours.astype(np.float64) - theirs.astype(np.float64)).max()
            return (
                "within 8 eps"
                if gap <= 8 * float(ml_dtypes.finfo(ours.dtype).eps) * largest
                else "WRONG"
            )
        # The model rounds r / n to the element type before it compares that with one half.
        near_ties = [
            np.abs(axis.taps(extent)[2] / axis.n - 0.5) <= float(ml_dtypes.finfo(ours.dtype).eps)
            for axis, extent in zip(self.axes, self.image.shape[1:3], strict=True)
        ]
        is_excused = (near_ties[0][:, None] | near_ties[1])[..., None]
        is_exact = np.array_equal(ours, resize_oracle.nearest(self.image, *self.axes))
        return (
            "model rounds a near tie"
            if is_exact and ((ours == theirs) | is_excused).all()
            else "WRONG"
        )


def module_of(cases):
    parameters = ", ".join(f"%x{case.index}: {type_of(case.image)}" for case in cases)
    names = ", ".join(f"%y{case.index}" for case in cases)
    types = ", ".join(case.result for case in cases)
    body = "\n".join(line for case in cases for line in case.lines())
    return f"func.func @main({parameters}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}\n"


def run_reference(tools, module, inputs):
    with tempfile.TemporaryDirectory() as name:
        folder, positions = Path(name), range(len(inputs))
        translate = [tools / "tosa-translate", "--serialize", "-o", folder / "model.tosa"]
        subprocess.run(translate, input=module, text=True, check=True, timeout=TIMEOUT_SECONDS)
        command = [tools / "tosa_reference_model", "--tosa_file=model.tosa", "--tosa_level=EIGHTK"]
        command += ["--flatbuffer_dir=.", "--output_dir=."]
        for option, tensors in (("ifm", "TosaInput"), ("ofm", "TosaOutput")):
            command.append(f"--{option}_name=" + ",".join(f"{tensors}_{i}" for i in positions))
            command.append(f"--{option}_file=" + ",".join(f"{option}{i}.npy" for i in positions))
        for index, array in enumerate(inputs):
            np.save(folder / f"ifm{index}.npy", array)
        subprocess.run(command, cwd=folder, check=True, timeout=TIMEOUT_SECONDS)
        outputs = [np.load(folder / f"ofm{index}.npy") for index in positions]
        return [a.view(ml_dtypes.bfloat16) if a.dtype.kind == "V" else a for a in outputs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, required=True, help="the programs of tosa-tools")
    parser.add_argument("--cases", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    options = parser.parse_args()

    tally = Counter()
    for start in range(0, options.cases, CASES_PER_MODULE):
        indices = range(start, min(start + CASES_PER_MODULE, options.cases))
        cases = [Case(options.seed, index) for index in indices]
        module, inputs = module_of(cases), [case.image for case in cases]
        ours = run(module, inputs, results=len(cases))
        theirs = run_reference(options.tools.absolute(), module, inputs)
        for case, *results in zip(cases, ours, theirs, strict=True):
            verdict = case.verdict(*results)
            tally[case.mode, case.element, verdict] += 1
            if verdict == "WRONG":
                print(f"case {case.index} differs:\n{module_of([case])}", flush=True)
    for (mode, element, verdict), count in sorted(tally.items()):
        print(f"{mode:17}{element:5}{count:6} {verdict}")
    return any(verdict == "WRONG" for *_, verdict in tally)


if __name__ == "__main__":
    sys.exit(main())
