"""Trains digits.onnx, a small residual CNN, and saves a held-out sample as seven.npy.

usage: bench/python examples/digits/train.py
"""

from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

HERE = Path(__file__).parent
CHANNELS = 32
EPOCHS = 20
BATCH = 64


def convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs))


class Digits(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(convolution(1, CHANNELS), nn.ReLU())
        self.block = nn.Sequential(
            convolution(CHANNELS, CHANNELS), nn.ReLU(), convolution(CHANNELS, CHANNELS)
        )
        self.head = nn.Sequential(nn.MaxPool2d(2), nn.Flatten(), nn.Linear(CHANNELS * 16, 10))

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features = self.stem(image)
        return self.head(torch.relu(self.block(features) + features))


def main() -> None:
    torch.manual_seed(0)
    digits = load_digits()
    images = torch.tensor(digits.images[:, None] / 16, dtype=torch.float32)
    train_images, test_images, train_labels, test_labels = train_test_split(
        images, torch.tensor(digits.target), test_size=0.2, random_state=0
    )

    model = Digits()
    optimizer = torch.optim.Adam(model.parameters())
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(train_images)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(train_images[batch]), train_labels[batch]).backward()
            optimizer.step()

    classifier = nn.Sequential(model, nn.Softmax(dim=1)).eval()
    correct = int((classifier(test_images).argmax(dim=1) == test_labels).sum())
    print(f"{correct} of {len(test_labels)} held-out digits are right")

    seven = test_images[test_labels == 7][:1]
    np.save(HERE / "seven.npy", seven.numpy())
    torch.onnx.export(
        classifier,
        (seven,),
        str(HERE / "digits.onnx"),
        input_names=["image"],
        output_names=["probabilities"],
        dynamic_axes={"image": {0: "batch"}, "probabilities": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
