"""Says what a photograph shows, by a ResNet-18 that `ferrolect run` compiles.

    pip install timm onnxscript
    python examples/classify.py PHOTOGRAPH

The first use fetches the weights from Hugging Face, and exports target/classifier.onnx. That model
takes pixels at any size, so the resizing and the normalizing are compiled with the network.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

MODEL = Path(__file__).resolve().parents[1] / "target/classifier.onnx"
LABELS = MODEL.with_suffix(".txt")


def export() -> None:
    import timm
    import torch
    from torch.nn import functional

    class Classifier(torch.nn.Module):  # type: ignore[misc,unused-ignore]
        def __init__(self) -> None:
            super().__init__()
            self.network = timm.create_model("resnet18.a1_in1k", pretrained=True)

        def forward(self, pixels: torch.Tensor) -> torch.Tensor:
            planes = pixels.permute(2, 0, 1)[None].float() / 255
            small = functional.interpolate(planes, (224, 224), mode="bicubic", antialias=True)
            mean = torch.tensor(timm.data.IMAGENET_DEFAULT_MEAN)[:, None, None]
            deviation = torch.tensor(timm.data.IMAGENET_DEFAULT_STD)[:, None, None]
            return self.network((small - mean) / deviation)[0].softmax(0)

    MODEL.parent.mkdir(exist_ok=True)
    example = torch.zeros(480, 640, 3, dtype=torch.uint8)
    shapes = [{0: "height", 1: "width"}]
    torch.onnx.export(Classifier().eval(), (example,), MODEL, dynamic_shapes=shapes, verbose=False)
    LABELS.write_text("\n".join(map(timm.data.ImageNetInfo().index_to_description, range(1000))))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if not LABELS.exists():
        export()
    with TemporaryDirectory() as folder:
        result = Path(folder, "probabilities.npy")
        if status := subprocess.call(["ferrolect", "run", MODEL, "-i", sys.argv[1], "-o", result]):
            sys.exit(status)
        probabilities = np.load(result)
    labels = LABELS.read_text().splitlines()
    for index in np.argsort(-probabilities)[:3]:
        print(f"{probabilities[index]:4.0%}  {labels[index]}")


if __name__ == "__main__":
    main()
