"""Graphs that compute their expected values as they are built. A graph is a list of results."""

from dataclasses import dataclass, field

import numpy as np

from .estimates import Estimate, require
from .reference import RULES

#: The most that a result may be uncertain, as a share of its largest element.
MAX_SLACK = 0.02
#: Keeps sums in any order far from overflowing.
MAX_MAGNITUDE = 3e4


@dataclass(frozen=True, eq=False)
class Node(Estimate):
    #: Or "input" or "constant".
    op: str
    #: Nodes, and tuples for shapes.
    operands: tuple = ()
    #: With `to` for an element type that only the result's type gives.
    attributes: dict = field(default_factory=dict)
    #: All of the op's results, and the position of this one.
    results: tuple = ()
    position: int = 0

    @property
    def tensors(self):
        return [x for x in self.operands if isinstance(x, Node)]


def leaf(array, op="input"):
    return Node(np.asarray(array), np.zeros(np.shape(array)), op)


def apply_all(op, *operands, **attributes):
    """A node for each result. Attributes that are `None` or `False` are left out."""
    attributes = {k: v for k, v in attributes.items() if v is not None and v is not False}
    with np.errstate(all="ignore"):
        results = RULES[op](*operands, **attributes)
    results = tuple(results) if isinstance(results, list) else (results,)
    is_certain = all(x.is_exact for x in operands if isinstance(x, Node))
    for result in filter(lambda result: result.is_float, results):
        wide = result.wide
        largest = np.abs(wide[np.isfinite(wide)]).max(initial=1e-5)
        require(largest < MAX_MAGNITUDE and result.slack.max(initial=0) <= MAX_SLACK * largest)
        require(is_certain or result.is_finite)
    return [
        Node(result.value, result.slack, op, operands, attributes, results, position)
        for position, result in enumerate(results)
    ]


def apply(op, *operands, **attributes):
    return apply_all(op, *operands, **attributes)[0]


def ancestry(results):
    """These nodes and all that they depend on, each after its operands."""
    found = {}

    def visit(node):
        if node not in found:
            for operand in node.tensors:
                visit(operand)
            found[node] = None

    for result in results:
        visit(result)
    return list(found)


def rebuilt(results, replacements):
    """The graph with some nodes replaced, and with the values that follow from that."""
    new = dict(replacements)
    for node in ancestry(results):
        if node not in new and any(x in new for x in node.tensors):
            operands = [new.get(x, x) for x in node.operands]
            new[node] = apply_all(node.op, *operands, **node.attributes)[node.position]
    return [new.get(node, node) for node in results]
