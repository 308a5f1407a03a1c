"""A graph as a Python function, for the compilers that trace one."""

from collections.abc import Callable
from typing import Any

from bench.graph import Graph, Value

ARRAY_API_NAMES = {"power": "pow", "floor_mod": "remainder", "left_shift": "bitwise_left_shift"}


def traceable(graph: Graph, library: Any, overrides: dict[str, Callable[..., Any]]) -> Any:
    """Calls `library`'s functions by name.

    An override gets the value, its operands and its attributes.
    """
    constants = {
        value: _constant(value, library) for value in graph.values if value.op == "constant"
    }

    def compute(value: Value, operands: list[Any]) -> Any:
        if value in constants:
            return constants[value]
        if value.op in overrides:
            return overrides[value.op](value, *operands, **value.attributes)
        return getattr(library, ARRAY_API_NAMES.get(value.op, value.op))(*operands)

    return lambda *inputs: graph.evaluate(list(inputs), compute)


def _constant(value: Value, library: Any) -> Any:
    if value.shape:
        return library.asarray(value.data.copy())
    # As people write it: `x ** 3` is compiled to multiplications, where `x ** 3.0` may not be.
    number = value.data.item()
    return int(number) if number == int(number) else number
