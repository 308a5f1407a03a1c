"""Fetches or exports whole networks as ONNX, into a folder that keeps them between runs."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime

from bench.graph import Array, Shape
from bench.layers import multiply_adds

IMAGE = (1, 3, 224, 224)
UNET_IMAGE = (1, 3, 128, 128)
MINILM_VOCABULARY = 30522


@dataclass(frozen=True)
class Network:
    write: Callable[[Path], None]
    inputs: Callable[[], dict[str, Array]]
    """By name, in the model's order."""
    module: Callable[[], Any]
    """The same network in PyTorch."""


def _fetch_minilm(path: Path) -> None:
    from huggingface_hub import hf_hub_download

    copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)


def _minilm() -> Any:
    from transformers import AutoModel

    return AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")


def _tokens() -> dict[str, Array]:
    shape = (1, 128)
    return {
        "input_ids": np.random.default_rng(0).integers(0, MINILM_VOCABULARY, shape),
        "attention_mask": np.ones(shape, np.int64),
        "token_type_ids": np.zeros(shape, np.int64),
    }


def _resnet18() -> Any:
    import timm

    return timm.create_model("resnet18.a1_in1k", pretrained=True)


def _vit() -> Any:
    from transformers import ViTForImageClassification

    return ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")


def _unet() -> Any:
    from bench.unet import seeded_unet

    return seeded_unet()


def _image(shape: Shape) -> dict[str, Array]:
    return {"image": np.random.default_rng(0).standard_normal(shape, np.float32)}


def _exported(module: Callable[[], Any], shape: Shape) -> Network:
    def write(path: Path) -> None:
        import torch

        example = (torch.zeros(shape),)
        torch.onnx.export(module().eval(), example, path, input_names=["image"], verbose=False)

    return Network(write, partial(_image, shape), module)


NETWORKS = {
    "minilm": Network(_fetch_minilm, _tokens, _minilm),
    "resnet18": _exported(_resnet18, IMAGE),
    "vit": _exported(_vit, IMAGE),
    "unet": _exported(_unet, UNET_IMAGE),
}


def cached(name: str, folder: Path) -> Path:
    """The network's `.onnx`, which appears last, so that an interrupted export is done again."""
    path = folder / f"{name}.onnx"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            NETWORKS[name].write(Path(scratch) / path.name)
            for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == path.name):
                file.replace(folder / file.name)
    return path


def _count_multiply_adds(path: Path, inputs: dict[str, Array]) -> int:
    """Runs the network for its shapes, since ONNX's inference gives up on those it computes."""
    model = onnx.load(path)
    products = [node for node in model.graph.node if node.op_type in ("Conv", "MatMul", "Gemm")]
    names = sorted({name for node in products for name in (node.output[0], *node.input[:2])})
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    values = onnxruntime.InferenceSession(model.SerializeToString()).run(names, inputs)
    shapes = {name: value.shape for name, value in zip(names, values, strict=True)}
    return sum(
        multiply_adds(node.op_type, *(shapes[name] for name in (node.output[0], *node.input[:2])))
        for node in products
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Writes NAME.onnx, inputs NAME.in0.npy… and ONNX Runtime's NAME.out0.npy…"
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=NETWORKS, default=NETWORKS)
    options = parser.parse_args()
    for name in options.only:
        path, inputs = cached(name, options.folder), NETWORKS[name].inputs()
        outputs = onnxruntime.InferenceSession(path).run(None, inputs)
        for role, arrays in (("in", inputs.values()), ("out", outputs)):
            for index, array in enumerate(arrays):
                np.save(path.with_suffix(f".{role}{index}.npy"), array)
        path.with_suffix(".multiply_adds").write_text(str(_count_multiply_adds(path, inputs)))


if __name__ == "__main__":
    main()
