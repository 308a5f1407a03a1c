"""Whole networks with seeded weights, so that a machine with no network can export them."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch

from bench.models import NETWORKS


def _resnet18() -> Any:
    from torchvision.models import resnet18

    return resnet18()


def _minilm() -> Any:
    from transformers import BertConfig, BertModel

    sizes = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    return BertModel(BertConfig(**sizes), add_pooling_layer=False)


def _vit() -> Any:
    from transformers import ViTConfig, ViTForImageClassification

    return ViTForImageClassification(ViTConfig(num_labels=1000))


MODULES: dict[str, Callable[[], Any]] = {
    "resnet18": _resnet18,
    "unet": NETWORKS["unet"].module,
    "minilm": _minilm,
    "vit": _vit,
}
#: The host reads back the least and greatest token, which a CUDA graph cannot hold.
WAITING = ("minilm",)


def module(key: str) -> Any:
    torch.manual_seed(0)
    return MODULES[key]().eval()


def export(path: Path) -> None:
    """Writes the network that `path` is named for, and beside it ONNX Runtime's first result."""
    inputs = NETWORKS[path.stem].inputs()
    example = tuple(map(torch.from_numpy, inputs.values()))
    torch.onnx.export(module(path.stem), example, path, input_names=list(inputs), verbose=False)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    np.save(path.with_suffix(".npy"), session.run(None, inputs)[0])


if __name__ == "__main__":
    export(Path(sys.argv[1]))
