"""Exports the benchmark models to ONNX, once, into the user's cache.

usage: bench/python bench/models.py [NAME...]
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path


def _export_timm(checkpoint: str, path: Path) -> None:
    import timm
    import torch

    model = timm.create_model(checkpoint, pretrained=True).eval()
    torch.onnx.export(
        model,
        (torch.zeros(1, 3, 224, 224),),
        str(path),
        input_names=["image"],
        output_names=["logits"],
        dynamic_axes={"image": {0: "batch"}, "logits": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )


EXPORTERS: dict[str, Callable[[Path], None]] = {
    "resnet18": partial(_export_timm, "resnet18.a1_in1k"),
    "resnet50": partial(_export_timm, "resnet50.a1_in1k"),
}


def model_path(name: str) -> Path:
    """Returns the model's file, exporting it if this is its first use."""
    path = Path(os.environ["SLUICE_MODELS"]) / f"{name}.onnx"
    if not path.exists():
        print(f"exporting {name}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".partial")
        EXPORTERS[name](unfinished)
        unfinished.rename(path)
    return path


if __name__ == "__main__":
    for argument in sys.argv[1:] or EXPORTERS:
        print(model_path(argument))
