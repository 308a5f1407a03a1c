"""What the bundle times: each workload as MLIR, and as a function of PyTorch's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Workload:
    name: str
    module: str
    #: Takes the `torch` module and the inputs.
    peer: Callable[..., Any]


def _main(arguments: dict[str, str], result: str, lines: list[str]) -> str:
    listed = ", ".join(f"%{name}: {kind}" for name, kind in arguments.items())
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func @main({listed}) -> {result} {{\n{body}  return %y : {result}\n}}\n"


def _multiply_add(rows: int, element: str) -> Workload:
    x = f"tensor<{rows}x4096x{element}>"
    lines = [
        f"%product = graph.multiply %a, %b : ({x}, {x}) -> {x}",
        f"%y = graph.add %product, %c : ({x}, {x}) -> {x}",
    ]
    module = _main(dict.fromkeys("abc", x), x, lines)
    return Workload(f"multiply-add-{element}", module, lambda _, a, b, c: a * b + c)


def _bias_gelu(rows: int) -> Workload:
    x, bias, scalar = f"tensor<{rows}x4096xf32>", "tensor<4096xf32>", "tensor<f32>"
    constants = {"half": 0.5, "one": 1.0, "root": 0.5**0.5}
    lines = [
        *(f"%{name} = graph.constant dense<{n}> : {scalar}" for name, n in constants.items()),
        f"%sum = graph.add %x, %bias : ({x}, {bias}) -> {x}",
        f"%scaled = graph.multiply %sum, %root : ({x}, {scalar}) -> {x}",
        f"%erf = graph.erf %scaled : ({x}) -> {x}",
        f"%gate = graph.add %erf, %one : ({x}, {scalar}) -> {x}",
        f"%halved = graph.multiply %sum, %half : ({x}, {scalar}) -> {x}",
        f"%y = graph.multiply %halved, %gate : ({x}, {x}) -> {x}",
    ]
    module = _main({"x": x, "bias": bias}, x, lines)
    return Workload("bias-gelu-f32", module, lambda torch, x, b: torch.nn.functional.gelu(x + b))


def _enlarge(mode: str, height: int, channels: int) -> Workload:
    x, y = (f"tensor<1x{n * height}x{n * (4096 // channels)}x{channels}xf32>" for n in (1, 2))
    lines = [
        "%scale = dims.const [4, 2, 4, 2]",
        "%offset = dims.const [-1, -1]",
        "%border = dims.const [1, 1]",
        f"%y = image.resize {mode} %x, %scale, %offset, %border : {x} -> {y}",
    ]

    def peer(torch: Any, image: Any) -> Any:
        planes = image.permute(0, 3, 1, 2)
        return torch.nn.functional.interpolate(planes, scale_factor=2, mode=mode)

    return Workload(f"{mode}-2x-{channels}-channels", _main({"x": x}, y, lines), peer)


def workloads(rows: int) -> list[Workload]:
    """Each has outputs of about `rows` by 4096 elements."""
    resizes = [(mode, n) for mode in ("nearest", "bilinear") for n in (1, 3, 64)]
    return [
        _multiply_add(rows, "f32"),
        _multiply_add(rows, "f16"),
        _bias_gelu(rows),
        *(_enlarge(mode, max(rows // 4, 1), channels) for mode, channels in resizes),
    ]
