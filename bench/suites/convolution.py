"""Convolutions of NCHW images, each with a bias and a ReLU."""

import random
from dataclasses import dataclass

from bench.case import Case, Setting, Workload
from bench.graph import apply, layer
from bench.suites import activations, against_compilers, weights

TARGET = 1.3
GROUP = "Convolution"
DRAWN, DRAWN_SAMPLE = 8, 2


@dataclass(frozen=True)
class Job:
    side: int
    inputs: int
    outputs: int
    window: int
    stride: int = 1
    groups: int = 1
    depth: int = 1
    """How many such layers follow each other. Contenders keep their own layouts between them."""
    varies: bool = False

    @property
    def name(self) -> str:
        kind = {1: "dense", self.inputs: "depthwise"}.get(self.groups, f"{self.groups}_groups")
        window = f"{self.window}x{self.window}" + f"s{self.stride}" * (self.stride > 1)
        layers = f"/{self.depth}_layers" * (self.depth > 1)
        return f"{kind}/{window}/{self.side}x{self.side}x{self.inputs}-{self.outputs}{layers}"

    def workload(self) -> Workload:
        x = activations((1, self.inputs, self.side, self.side), (2, 3) if self.varies else ())
        shape = (self.outputs, self.inputs // self.groups, self.window, self.window)
        geometry = {"strides": [self.stride] * 2, "pads": [self.window // 2] * 4}
        for _ in range(self.depth):
            filters, bias = weights(shape, shape[1] * self.window**2), weights(shape[:1])
            x = apply("maximum", layer("conv", x, filters, bias, **geometry, group=self.groups), 0)
        return against_compilers(x)


SAMPLE = [
    Job(56, 64, 64, 3, varies=True),
    Job(14, 256, 256, 3, depth=3),
    Job(224, 3, 64, 7, stride=2),
    Job(28, 512, 128, 1),
    Job(56, 144, 144, 3, groups=144),
]
MORE = [
    Job(7, 512, 512, 3),
    Job(56, 64, 128, 3, stride=2),
    Job(129, 17, 35, 3),
    Job(112, 32, 16, 1),
    Job(28, 240, 240, 5, stride=2, groups=240),
    Job(28, 256, 256, 3, groups=32),
]


def cases(setting: Setting) -> list[Case]:
    generator = random.Random(setting.seed)

    def drawn() -> Job:
        side = round(2 ** generator.uniform(3, 6.5))
        inputs, outputs = (round(2 ** generator.uniform(10, 12) / side) for _ in range(2))
        window, stride = generator.choice([(1, 1), (3, 1), (3, 1), (3, 2), (5, 1)])
        if window > 1 and generator.random() < 0.25:
            return Job(side, inputs, inputs, window, stride, groups=inputs)
        return Job(side, inputs, outputs, window, stride)

    return [
        *(Case(GROUP, job.name, job.workload, job in SAMPLE) for job in SAMPLE + MORE),
        *(
            Case(f"{GROUP}, drawn", job.name, job.workload, number < DRAWN_SAMPLE)
            for number, job in enumerate([drawn() for _ in range(DRAWN)])
        ),
    ]
