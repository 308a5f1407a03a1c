"""Resizes, alone and fused: a fixed set to tune on, and a drawn set that must not be tuned on."""

import random
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from bench.case import FERROLECT, FERROLECT_DYNAMIC, UPSTREAM, Case, Form, Setting, Workload
from bench.graph import Graph, Mode, Resize, apply, argument, constant

TARGET = 2.0
# The default run takes this many of the drawn jobs.
DRAWN_SAMPLE = 6
PEERS = ("opencv", "onnxruntime", "openvino", "torch")
LAYOUTS = {"interleaved": False, "planar": True}
# Peers compute coordinates in f32, which shifts their samples by up to 1e-4 of a pixel.
BILINEAR_TOLERANCE = 2e-3
MEAN = np.array([123.675, 116.28, 103.53], np.float32)
DEVIATION = np.array([58.395, 57.12, 57.375], np.float32)


@dataclass(frozen=True)
class Job:
    mode: Mode
    channels: int
    source: tuple[int, int]
    target: tuple[int, int]
    pixels: Literal["f32", "ui8", "normalize"] = "f32"
    """`normalize` takes ui8 to f32, and then subtracts a mean and divides by a deviation."""
    antialias: bool = False

    @property
    def name(self) -> str:
        source, target = (f"{height}x{width}" for height, width in (self.source, self.target))
        mode = "antialiased_" * self.antialias + self.mode
        return f"{mode}/{self.pixels}/{source}x{self.channels}-{target}"

    def graph(self, planar: bool, through_f32: bool = True) -> Graph:
        generator = np.random.default_rng(0)
        shape = (1, self.channels, *self.source) if planar else (1, *self.source, self.channels)
        resize = Resize(self.mode, self.target, planar, self.antialias)
        if self.pixels == "f32":
            floats = generator.standard_normal(shape, np.float32)
            return Graph(argument(floats, varying=resize.axes).resized(resize))

        image = argument(generator.integers(0, 256, shape, np.uint8), varying=resize.axes)
        if self.mode == "nearest" or not through_f32:
            return Graph(image.resized(resize))
        resized = image.astype(np.float32).resized(resize)
        if self.pixels == "ui8":
            return Graph(apply("round", resized).astype(np.uint8))
        mean, deviation = (
            constant(row.reshape(1, 3, 1, 1) if planar else row) for row in (MEAN, DEVIATION)
        )
        return Graph((resized - mean) / deviation)

    def workload(self, setting: Setting) -> Workload:
        layouts = LAYOUTS if self.channels > 1 else {"planar": True}
        everyone = (
            FERROLECT,
            FERROLECT_DYNAMIC,
            *PEERS,
            *([] if setting.is_sample or self in FILTERS else [UPSTREAM]),
        )
        forms = [Form(label, self.graph(planar), everyone) for label, planar in layouts.items()]
        if self.mode == "nearest":
            return Workload(forms, tolerance=0)
        if self.pixels != "ui8":
            return Workload(forms, BILINEAR_TOLERANCE)
        # Peers may use their own 8-bit kernels, whose fixed-point results can be a level off.
        for label, planar in layouts.items():
            forms.append(Form(f"{label}, 8-bit", self.graph(planar, through_f32=False), PEERS))
        return Workload(forms, tolerance=1)


FIXED = [
    Job("bilinear", 64, (14, 14), (28, 28)),
    Job("bilinear", 64, (128, 128), (256, 256)),
    Job("bilinear", 3, (135, 240), (90, 160)),
    Job("bilinear", 3, (1080, 1920), (720, 1280)),
    Job("nearest", 64, (14, 14), (28, 28)),
    Job("nearest", 64, (128, 128), (256, 256)),
    Job("bilinear", 3, (270, 480), (56, 56), "normalize"),
    Job("bilinear", 3, (1080, 1920), (224, 224), "normalize"),
]
MORE_FIXED = [
    Job("bilinear", 4, (1000, 1000), (380, 380)),
    Job("bilinear", 3, (300, 400), (777, 1000)),
    Job("bilinear", 1, (1000, 1333), (400, 533), "ui8"),
    Job("bilinear", 3, (1000, 1333), (400, 533), "ui8"),
    Job("bilinear", 3, (600, 800), (1000, 1333), "ui8"),
    Job("nearest", 3, (300, 400), (777, 1000), "ui8"),
]
# ONNX's Resize, in the modes that `image.resize` lacks.
FILTERS = [
    Job("cubic", 3, (300, 400), (777, 1000)),
    Job("bilinear", 3, (1080, 1920), (224, 224), "normalize", antialias=True),
    Job("cubic", 3, (1000, 1333), (400, 533)),
    Job("cubic", 64, (37, 37), (64, 48)),
    Job("cubic", 3, (480, 640), (256, 341), antialias=True),
]


def cases(setting: Setting) -> list[Case]:
    generator = random.Random(setting.seed)
    drawn = _drawn(generator)
    sample = FIXED + FILTERS[:2] + generator.sample(drawn, DRAWN_SAMPLE)
    groups = {
        "Resize": FIXED + MORE_FIXED,
        "Resize, drawn": drawn,
        "Resize, cubic and antialiased": FILTERS,
    }
    return [
        Case(group, job.name, partial(job.workload, setting), job in sample)
        for group, jobs in groups.items()
        for job in jobs
    ]


def _drawn(generator: random.Random) -> list[Job]:
    """Each kind of job once enlarging and once shrinking, with sizes and ratios from the seed."""
    kinds: list[tuple[Mode, int, Literal["f32", "ui8", "normalize"]]] = [
        ("bilinear", 1, "f32"),
        ("bilinear", 3, "f32"),
        ("bilinear", 4, "f32"),
        ("bilinear", 24, "f32"),
        ("bilinear", 1, "ui8"),
        ("bilinear", 3, "ui8"),
        ("bilinear", 4, "ui8"),
        ("bilinear", 3, "normalize"),
        ("nearest", 3, "ui8"),
        ("nearest", 40, "f32"),
    ]
    jobs = []
    for mode, channels, pixels in kinds:
        longest = 1400 if channels <= 4 else 200
        for enlarge in (True, False):
            height, width = (generator.randint(longest // 6, longest) for _ in range(2))
            large = (height, width)
            small = (
                round(height / generator.uniform(1.1, 4)),
                round(width / generator.uniform(1.1, 4)),
            )
            source, target = (small, large) if enlarge else (large, small)
            jobs.append(Job(mode, channels, source, target, pixels))
    return jobs
