"""What examples/train should compute, in NumPy and float64; its files; and what it prints.

bench/training.py uses these too.
"""

import re
from dataclasses import dataclass

import numpy as np

HIDDEN, DIGITS, BATCH, RATE = 256, 10, 64, 0.1
FILES = [
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
]


def as_idx(array):
    header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    return header + array.astype(np.uint8).tobytes()


def write_files(folder, arrays):
    for name, array in zip(FILES, arrays, strict=True):
        (folder / name).write_bytes(as_idx(array))


class Draws:
    """The example's random numbers. NumPy's older generator is std::mt19937."""

    def __init__(self):
        self.random = np.random.RandomState(0)

    def bits(self, shape):
        return self.random.randint(0, 2**32, shape, np.uint32)

    def weights(self, inputs, outputs):
        return ((self.bits((outputs, inputs)) / 2**31 - 1) / np.sqrt(inputs)).astype(np.float32)

    def order(self, count):
        order = list(range(count))
        for i, j in enumerate((self.bits(count) % np.arange(1, count + 1)).tolist()):
            order[i], order[j] = order[j], order[i]
        return np.array(order)


@dataclass
class Curves:
    """A value for each epoch."""

    losses: np.ndarray
    accuracies: np.ndarray
    steps_per_second: np.ndarray | None = None


def read_curves(output):
    rows = re.findall(r"^ *\d+ +([\d.]+) +([\d.]+)% +(\d+)$", output, re.MULTILINE)
    losses, percentages, speeds = np.array(rows, float).T
    return Curves(losses, percentages / 100, speeds)


def train(arrays, epochs):
    images, labels, held_images, held_labels = arrays
    images, held_images = (x.reshape(len(x), -1) / 255 for x in [images, held_images])
    draws = Draws()
    w1 = draws.weights(images.shape[1], HIDDEN).astype(float)
    w2 = draws.weights(HIDDEN, DIGITS).astype(float)
    b1, b2 = np.zeros(HIDDEN), np.zeros(DIGITS)

    def forward(x):
        hidden = np.maximum(x @ w1.T + b1, 0)
        return hidden, hidden @ w2.T + b2

    losses, accuracies = [], []
    for _ in range(epochs):
        steps = []
        for picks in np.split(draws.order(len(images)), range(BATCH, len(images), BATCH)):
            x, right = images[picks], (np.arange(len(picks)), labels[picks])
            hidden, scores = forward(x)
            by_scores = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
            steps.append(-np.log(by_scores[right]).mean())
            by_scores[right] -= 1
            by_hidden = by_scores @ w2 * (hidden > 0)
            gradients = [by_hidden.T @ x, by_hidden.sum(0), by_scores.T @ hidden, by_scores.sum(0)]
            for parameter, gradient in zip([w1, b1, w2, b2], gradients, strict=True):
                parameter -= RATE * gradient / len(picks)
        losses.append(np.mean(steps))
        accuracies.append(np.mean(forward(held_images)[1].argmax(1) == held_labels))
    return Curves(np.array(losses), np.array(accuracies))
