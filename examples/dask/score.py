"""Scores a large batch of digits on Dask, with each worker held to a thread budget of its own.

usage: python examples/dask/score.py [--scheduler ADDRESS] [--images N] [--threads N]

It needs `pip install distributed`. With no scheduler, it starts two workers on this machine.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import sluice
from distributed import Client, Worker, WorkerPlugin
from numpy.typing import NDArray

DIGITS = Path(__file__).resolve().parent.parent / "digits"
CHUNK = 1000


class ThreadBudget(WorkerPlugin):
    """Runs on each worker, those that join later too, before it has a session."""

    def __init__(self, threads: int) -> None:
        self.threads = threads

    def setup(self, worker: Worker) -> None:
        sluice.configure_threads(self.threads)


def classify(session: sluice.Session, images: NDArray[np.float32]) -> NDArray[np.int64]:
    (probabilities,) = session.run(None, {"image": images})
    return sluice.eager.argmax(probabilities, axis=1)


def score(client: Client, images: NDArray[np.float32]) -> NDArray[np.int64]:
    # The pickle carries the model, so each worker loads it once and needs no copy of the file.
    session = client.scatter(sluice.Session(DIGITS / "digits.onnx"), broadcast=True)
    chunks = client.scatter([images[i : i + CHUNK] for i in range(0, len(images), CHUNK)])
    return np.concatenate(client.gather([client.submit(classify, session, c) for c in chunks]))


def noisy_sevens(count: int) -> NDArray[np.float32]:
    noise = np.random.default_rng(0).normal(0, 0.3, (count, 1, 8, 8))
    images: NDArray[np.float32] = (np.load(DIGITS / "seven.npy") + noise).astype(np.float32)
    return images


def main() -> None:
    parser = argparse.ArgumentParser(description="Scores a batch of digits on Dask.")
    parser.add_argument("--scheduler", help="the address of a running cluster")
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--threads", type=int, default=1, help="the budget of each worker")
    arguments = parser.parse_args()

    local = {} if arguments.scheduler else {"n_workers": 2, "dashboard_address": None}
    with Client(arguments.scheduler, **local) as client:
        client.register_plugin(ThreadBudget(arguments.threads), name="sluice-thread-budget")
        digits = score(client, noisy_sevens(arguments.images))
        for worker, info in sorted(client.run(sluice.info).items()):
            print(f"{worker}: a budget of {info.budget}")
    for digit, count in Counter(digits.tolist()).most_common(3):
        print(f"{count} of {len(digits)} read as {digit}")


if __name__ == "__main__":
    main()
