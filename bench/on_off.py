"""The switch on against off, by `sluice compare`: dense layers of all sizes, ViT, and batch 16.

usage: bench/python bench/on_off.py

It rewrites its table in the manual.
"""

import sys
from itertools import product
from pathlib import Path

import generated
from harness import SCRATCH, build, publish, run_json, setting_name
from models import model_path

SETTINGS = list(product(["mkl", "mkl_threadpool"], [1, 2]))
LAYERS = [(m, side, side) for side in [16, 64, 256, 1024] for m in [1, 4, 16, 64, 256, 1024]]
MODELS = {
    "ViT-B/16": ["vit"],
    "ResNet-50, batch 16": ["resnet50", "--dim", "batch=16"],
    "MobileNetV2, batch 16": ["mobilenetv2", "--dim", "batch=16"],
    "MiniLM-128, batch 16": ["minilm", "--dim", "batch_size=16", "--dim", "sequence_length=128"],
}


def ratios(model: Path, *options: object) -> list[float]:
    """Speed on over speed off, in each of the settings."""
    results = [
        run_json(build("//cli:sluice", v), "compare", model, "--json", "--threads", n, *options)
        for v, n in SETTINGS
    ]
    return [result["off_ms"] / result["on_ms"] for result in results]


def main() -> None:
    layer = Path(SCRATCH.name, "layer.onnx")
    sweep = []
    for sizes in LAYERS:
        generated.dense_layer(*sizes, layer)
        sweep.append(ratios(layer, "--seconds", 0.6 if sizes[0] * sizes[1] > 1e5 else 0.1))
        print(sizes, *(f"{ratio:.2f}" for ratio in sweep[-1]), file=sys.stderr)
    rows: list[list[object]] = [
        ["model", *(setting_name(*each) for each in SETTINGS)],
        ["dense layers, lowest", *(f"{min(each):.2f}" for each in zip(*sweep, strict=True))],
        ["dense layers, highest", *(f"{max(each):.2f}" for each in zip(*sweep, strict=True))],
    ]
    for label, (name, *options) in MODELS.items():
        found = ratios(model_path(name), "--seconds", 5, *options)
        rows.append([label, *(f"{ratio:.2f}" for ratio in found)])
    publish("on_off", rows, to_docs=True)


if __name__ == "__main__":
    main()
