"""Starts a model on Sluice or on a peer, as a Worker.

A request has `ms`, how long to time warm runs after a first one. It may name `inputs`, an .npz
file to feed from then on, and `outputs`, where to save the first output. The answer has `load_ms`,
`first_ms`, the median `ms`, and `peak_mb` above what the process held before it loaded the model.
"""

import sys
from pathlib import Path

import numpy as np
from harness import ROOT, SCRATCH, Worker, build
from models import Feeds


def sluice(variant: str, side: str, model: Path, threads: int, precision: str = "high") -> Worker:
    """`side` is on, off, or forced for oneDNN wherever it can run."""
    return Worker(build("//bench:model_worker", variant), model, threads, side, precision)


def peer(name: str, model: Path, threads: int) -> Worker:
    return Worker(sys.executable, ROOT / "bench/peer_worker.py", model, threads, name)


def saved(feeds: Feeds) -> Path:
    path = Path(SCRATCH.name, "feeds.npz")
    np.savez(path, allow_pickle=False, **feeds)
    return path
