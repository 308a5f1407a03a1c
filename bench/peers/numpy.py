"""NumPy, one op at a time into buffers that are allocated beforehand."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bench.graph import Array, Graph, Resize, Value
from bench.operators import OPERATORS
from bench.peers import Program, aligned_inputs, buffer_for

Step = Callable[[], Any]


def load(graph: Graph, threads: int) -> Program:
    """NumPy uses one thread, whatever `threads` is."""
    return op_by_op(graph, plan_resize=None)


def op_by_op(
    graph: Graph, plan_resize: Callable[[Resize, Array, Array], list[Step]] | None
) -> Program:
    np.seterr(all="ignore")
    steps: list[Step] = []

    def plan(value: Value, operands: list[Array]) -> Array:
        if value.op == "constant":
            # Broadcasting along a last axis of three runs NumPy's inner loop on three elements.
            per_channel = value.data.ndim and value.shape[-1] <= 4
            return (
                np.broadcast_to(value.data, graph.result.shape).copy()
                if per_channel
                else value.data
            )
        out = buffer_for(value)
        if value.resize:
            if plan_resize is None:
                raise NotImplementedError("NumPy has no resize")
            steps.extend(plan_resize(value.resize, operands[0], out))
        elif value.op == "astype":
            steps.append(partial(np.copyto, out, operands[0], casting="unsafe"))
        elif value.op == "where" and value is not graph.result:
            steps.append(lambda: np.copyto(out, np.where(*operands)))
        else:
            steps.append(partial(OPERATORS[value.op].numpy, *operands, out=out))
        return out

    result = graph.evaluate(aligned_inputs(graph), plan)

    def call() -> Any:
        for step in steps:
            returned = step()
        return returned

    return Program(call, read=lambda returned: returned if graph.result.op == "where" else result)
