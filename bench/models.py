"""The models that bench/ uses. Each is fetched, exported or generated once, into the user's cache.

usage: bench/python bench/models.py [NAME...]
"""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import generated
import numpy as np

Feeds = dict[str, Any]


@dataclass(frozen=True)
class Model:
    write: Callable[[Path], None]
    samples: Callable[[], list[Feeds]]
    source: Callable[[Any], Any] | None = None  # Makes the PyTorch model that it is an export of.


def _published(repository: str, file: str, samples: Callable[[], list[Feeds]]) -> Model:
    def write(path: Path) -> None:
        from huggingface_hub import hf_hub_download

        shutil.copy(hf_hub_download(repository, file), path)

    return Model(write, samples)


def _exported(
    name: str,
    make: Callable[[Any], Any],
    samples: Callable[[], list[Feeds]],
    **axes: dict[int, str],
) -> dict[str, Model]:
    """From each of PyTorch's exporters. `make` gets `exports`, which is slow to import."""

    def write(dynamo: bool, path: Path) -> None:
        import exports

        exports.export(make(exports), samples()[-1], axes, dynamo, path)

    return {
        name: Model(partial(write, False), samples, make),
        f"{name}_dynamo": Model(partial(write, True), samples, make),
    }


def _seeded(name: str) -> dict[str, Model]:
    return _exported(name, lambda e: e.seeded(name), _images(3, 224, 224, batches=(1,)))


def _quantized(source: str, form: str) -> Model:
    def samples() -> list[Feeds]:
        return MODELS[source].samples()

    def write(path: Path) -> None:
        import pictures
        import quantizer

        quantizer.write(
            model_path(source), [{"image": x} for x in pictures.crops(0, 32)], form, path
        )

    return Model(write, samples)


def _images(*shape: int, batches: tuple[int, ...] = (1, 2)) -> Callable[[], list[Feeds]]:
    def samples() -> list[Feeds]:
        random = np.random.default_rng(0)
        return [{"image": random.standard_normal((n, *shape), np.float32)} for n in batches]

    return samples


def _sentences(with_types: bool = True) -> list[Feeds]:
    random = np.random.default_rng(0)
    samples = []
    for batch, length in [(1, 16), (3, 41)]:
        ids = random.integers(1000, 20000, (batch, length))
        mask = (np.arange(length) < length - 5 * np.arange(batch)[:, None]).astype(np.int64)
        types = {"token_type_ids": 0 * ids} if with_types else {}
        samples.append({"input_ids": ids, "attention_mask": mask, **types})
    return samples


def _continuations() -> list[Feeds]:
    random = np.random.default_rng(0)
    return [
        {
            "input_ids": random.integers(1000, 20000, (1, new)),
            "past": random.standard_normal((6, 2, 1, 12, old, 64), np.float32),
        }
        for new, old in [(1, 9), (3, 5)]
    ]


def _phonemes() -> list[Feeds]:
    ids = np.random.default_rng(0).integers(1, 100, (1, 30))
    no_noise = np.array([0, 1, 0], np.float32)
    return [{"input": ids, "input_lengths": np.array([30]), "scales": no_noise}]


def sentence(length: int, batch: int = 1) -> Feeds:
    """For MiniLM."""
    ids = np.random.default_rng(length).integers(1000, 20000, (batch, length))
    return {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}


def photos(batch: int = 1) -> Feeds:
    return _images(3, 224, 224, batches=(batch,))()[0]


_PHOTOS = _images(3, 224, 224)
_BATCH = {0: "batch"}
_TOKENS = {0: "batch", 1: "length"}
MINILM = "Xenova/all-MiniLM-L6-v2"

REAL_MODELS = {
    **_exported("resnet18", lambda e: e.classifier("resnet18.a1_in1k"), _PHOTOS, image=_BATCH),
    **_exported("resnet50", lambda e: e.classifier("resnet50.a1_in1k"), _PHOTOS, image=_BATCH),
    **_exported("mobilenetv2", lambda e: e.seeded("mobilenetv2_100"), _PHOTOS, image=_BATCH),
    **_exported("vit", lambda e: e.vit(), _images(3, 224, 224, batches=(1,))),
    **_exported("detr", lambda e: e.detr(), _images(3, 224, 288, batches=(1,))),
    **_exported("whisper", lambda e: e.whisper_encoder(), _images(80, 3000, batches=(1,))),
    **_exported(
        "distilbert",
        lambda e: e.distilbert(),
        partial(_sentences, False),
        input_ids=_TOKENS,
        attention_mask=_TOKENS,
    ),
    **_exported(
        "distilgpt2",
        lambda e: e.distilgpt2(),
        _continuations,
        input_ids={1: "new"},
        past={4: "old"},
    ),
    "minilm": _published(MINILM, "onnx/model.onnx", _sentences),
    "minilm_int8": _published(MINILM, "onnx/model_quantized.onnx", _sentences),
    "resnet50_qdq_int8": _quantized("resnet50", "QDQ"),
    "resnet18_qoperator_int8": _quantized("resnet18", "QOperator"),
    "piper": _published(
        "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", _phonemes
    ),
}

# The kernels and their rates were worked on with these, beside the models above.
STUDIED = [
    "mobilenetv3_small_100", "efficientnet_b0", "resnext50_32x4d", "densenet121", "convnext_femto",
    "deit_tiny_patch16_224", "squeezenet1_1", "shufflenet_v2_x1_0",
]  # fmt: skip
# These were not. Once one is studied, another should take its place.
HELD_OUT = [
    "regnety_008", "mnasnet_100", "ghostnet_100", "rexnet_100", "inception_v3", "repvgg_a0",
    "dla34", "mobilevit_xs", "poolformer_s12", "swin_tiny_patch4_window7_224",
]  # fmt: skip

MODELS = {
    **{key: model for name in STUDIED + HELD_OUT for key, model in _seeded(name).items()},
    **REAL_MODELS,
    "ranking": Model(generated.ranking, lambda: [generated.ranking_feeds()]),
    # For timing alone: its seeded weights spread each rounding, so that ONNX Runtime's answers
    # with and without its own fusions differ by 8%.
    "mobilenetv2_qdq_int8": _quantized("mobilenetv2", "QDQ"),
    # Loads for threads.py, named for their time on one core.
    **_exported("conv_1ms", lambda e: e.convolutions(16), _images(32, 28, 28, batches=(1,))),
    **_exported("conv_5ms", lambda e: e.convolutions(80), _images(32, 28, 28, batches=(1,))),
}


def model_path(name: str) -> Path:
    path = Path(os.environ["SLUICE_MODELS"]) / f"{name}.onnx"
    if not path.exists():
        print(f"preparing {name}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".partial")
        MODELS[name].write(unfinished)
        unfinished.rename(path)
    return path


if __name__ == "__main__":
    for argument in sys.argv[1:] or REAL_MODELS:
        print(model_path(argument))
