"""Pretrained PyTorch models, wrapped so that they take and return plain tensors."""

from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
import transformers


class Wrapped(torch.nn.Module):
    """Calls `forward(model, *inputs)`."""

    def __init__(self, model: Any, forward: Any) -> None:
        super().__init__()
        self.model, self.call = model.eval(), forward

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.call(self.model, *inputs)


def export(
    model: Any, sample: dict[str, Any], axes: dict[str, dict[int, str]], dynamo: bool, path: Path
) -> None:
    """`axes` names the sizes of each input that may vary."""
    inputs = tuple(torch.from_numpy(value) for value in sample.values())
    options: dict[str, Any] = {"dynamic_axes": axes, "opset_version": 17}
    if dynamo:
        shapes = tuple(
            dict.fromkeys(axes.get(name, {}), torch.export.Dim.DYNAMIC) for name in sample
        )
        options = {"dynamic_shapes": (shapes,), "external_data": False, "verbose": False}
    torch.onnx.export(
        model.eval(), inputs, path, input_names=list(sample), dynamo=dynamo, **options
    )


def classifier(checkpoint: str) -> Wrapped:
    return Wrapped(
        timm.create_model(checkpoint, pretrained=True), lambda model, image: model(image)
    )


def seeded(name: str) -> Wrapped:
    """From timm, or else torchvision.

    BatchNorm is given real statistics, or the activations would fade to 0.
    """
    torch.manual_seed(0)
    model = timm.create_model(name) if timm.is_model(name) else torchvision.models.get_model(name)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            torch.nn.init.ones_(module.weight)
    with torch.no_grad():
        model.train()(torch.randn(8, 3, 224, 224))
    return Wrapped(model, lambda model, image: model(image))


def in_float64(model: Wrapped, feeds: dict[str, Any]) -> Any:
    inputs = [torch.from_numpy(value) for value in feeds.values()]
    with torch.no_grad():
        return (
            model.eval()
            .double()(*(x.double() if x.is_floating_point() else x for x in inputs))
            .numpy()
        )


def convolutions(layers: int) -> Wrapped:
    torch.manual_seed(0)
    pairs = [(torch.nn.Conv2d(32, 32, 3, padding=1), torch.nn.ReLU()) for _ in range(layers)]
    return Wrapped(torch.nn.Sequential(*sum(pairs, ())), lambda model, image: model(image))


def _pretrained(kind: Any, checkpoint: str) -> Any:
    return kind.from_pretrained(checkpoint, attn_implementation="eager")


def vit() -> Wrapped:
    model = _pretrained(transformers.ViTForImageClassification, "google/vit-base-patch16-224")
    return Wrapped(model, lambda model, image: model(image).logits)


def distilbert() -> Wrapped:
    model = _pretrained(transformers.AutoModel, "distilbert/distilbert-base-uncased")
    return Wrapped(model, lambda model, ids, mask: model(ids, mask).last_hidden_state)


def whisper_encoder() -> Wrapped:
    model = _pretrained(transformers.WhisperModel, "openai/whisper-tiny").encoder
    return Wrapped(model, lambda model, features: model(features).last_hidden_state)


def detr() -> Wrapped:
    def detect(model: Any, image: torch.Tensor) -> Any:
        found = model(image)
        return found.logits, found.pred_boxes

    return Wrapped(
        _pretrained(transformers.DetrForObjectDetection, "facebook/detr-resnet-50"), detect
    )


def distilgpt2() -> Wrapped:
    """The cache is one tensor: [layers, keys or values, batch, heads, past, head size]."""

    def step(model: Any, ids: torch.Tensor, past: torch.Tensor) -> Any:
        cache = transformers.DynamicCache()
        for index in range(model.config.n_layer):
            cache.update(past[index, 0], past[index, 1], index)
        logits = model(ids, past_key_values=cache).logits
        return logits, torch.stack(
            [torch.stack([layer.keys, layer.values]) for layer in cache.layers]
        )

    return Wrapped(_pretrained(transformers.GPT2LMHeadModel, "distilbert/distilgpt2"), step)


def export_decoder(checkpoint: str, path: Path) -> None:
    """With a key and a value for each layer, named as ONNX Runtime's builder names them."""
    model = _pretrained(transformers.AutoModelForCausalLM, checkpoint).float()

    def step(model: Any, ids: torch.Tensor, mask: torch.Tensor, *past: torch.Tensor) -> Any:
        cache = transformers.DynamicCache()
        for index in range(len(past) // 2):
            cache.update(past[2 * index], past[2 * index + 1], index)
        logits = model(ids, attention_mask=mask, past_key_values=cache).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))

    ids = torch.ones((1, 3), dtype=torch.int64)
    with torch.no_grad():
        layers = model(ids).past_key_values.layers
    past = [part for layer in layers for part in (layer.keys, layer.values)]
    parts = [f"{index}.{part}" for index in range(len(layers)) for part in ("key", "value")]
    pasts = {f"past_key_values.{part}": {2: "past"} for part in parts}
    inputs = {"input_ids": {1: "new"}, "attention_mask": {1: "total"}, **pasts}
    outputs = {"logits": {1: "new"}, **{f"present.{part}": {2: "total"} for part in parts}}
    torch.onnx.export(
        Wrapped(model, step).eval(),
        (ids[:, :2], torch.ones((1, 5), dtype=torch.int64), *past),
        path,
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_axes=inputs | outputs,
        opset_version=17,
        dynamo=False,
    )
