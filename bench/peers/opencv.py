"""OpenCV's `resize`, with NumPy for the arithmetic around it."""

from functools import partial

import cv2

from bench.graph import Array, Graph, Resize
from bench.peers import Program
from bench.peers.numpy import Step, op_by_op

INTERPOLATIONS = {
    "nearest": cv2.INTER_NEAREST,
    "bilinear": cv2.INTER_LINEAR,
    "cubic": cv2.INTER_CUBIC,
}


def load(graph: Graph, threads: int) -> Program:
    cv2.setNumThreads(threads)
    return op_by_op(graph, _plan_resize)


def _plan_resize(resize: Resize, source: Array, out: Array) -> list[Step]:
    if resize.antialias:
        raise NotImplementedError("OpenCV does not widen these filters")
    images = zip(source[0], out[0], strict=True) if resize.planar else [(source[0], out[0])]
    call = partial(cv2.resize, dsize=resize.size[::-1], interpolation=INTERPOLATIONS[resize.mode])
    return [partial(call, image, dst=resized) for image, resized in images]
