"""For training.py: what examples/train does, in PyTorch, from the same weights and batches."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/train"))
from training_reference import BATCH, DIGITS, FILES, HIDDEN, RATE, Draws


def read(images_file: Path, labels_file: Path) -> tuple[Any, Any]:
    labels = torch.from_numpy(np.fromfile(labels_file, np.uint8, offset=8)).long()
    images = torch.from_numpy(np.fromfile(images_file, np.uint8, offset=16))
    return images.reshape(len(labels), -1) / 255, labels


def train(training: tuple[Any, Any], held_out: tuple[Any, Any], epochs: int) -> dict[str, Any]:
    images, labels = training
    draws = Draws()
    model = nn.Sequential(nn.Linear(images.shape[1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, DIGITS))
    for layer in model[::2]:
        layer.weight.data.copy_(torch.tensor(draws.weights(layer.in_features, layer.out_features)))
        layer.bias.data.zero_()
    optimizer = torch.optim.SGD(model.parameters(), lr=RATE)

    losses = []
    for _ in range(epochs):
        batches = torch.from_numpy(draws.order(len(labels))).split(BATCH)
        start, total = time.perf_counter(), 0.0
        for picks in batches:
            optimizer.zero_grad()
            # Faster than images[picks], and far faster than a DataLoader.
            scores = model(images.index_select(0, picks))
            loss = nn.functional.cross_entropy(scores, labels.index_select(0, picks))
            loss.backward()
            optimizer.step()
            total += loss.item()
        speed = len(batches) / (time.perf_counter() - start)
        losses.append(total / len(batches))
    with torch.no_grad():
        right = (model(held_out[0]).argmax(1) == held_out[1]).float().mean().item()
    return {"losses": losses, "right": right, "speed": speed}


def main() -> None:
    torch.set_num_threads(int(sys.argv[2]))
    paths = [Path(sys.argv[1], name) for name in FILES]
    training, held_out = read(*paths[:2]), read(*paths[2:])
    print("ready", flush=True)
    for line in sys.stdin:
        print(json.dumps(train(training, held_out, json.loads(line)["epochs"])), flush=True)


if __name__ == "__main__":
    main()
