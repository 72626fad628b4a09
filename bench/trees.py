"""Tree ensembles beside ONNX Runtime, from Python: its median time over ours.

usage: bench/python bench/trees.py [--rounds N] [--trees N...] [--threads N...] [--only WORD]

Calls of one row go through many different rows, as a server's do. `--same-row` repeats one, which
lets the CPU learn every branch. Without arguments it rewrites its table in the manual.
"""

import argparse
import itertools
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import onnxruntime
from classical_models import convert
from harness import Figures, build_python_package, interleave, print_header, print_row, publish
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier, XGBRegressor

ROWS = 10_000
TRAINING_ROWS = 3_000
SECONDS = 0.1
REST = 0.05  # For the other's threads to stop spinning.


def models(trees: int) -> Iterator[tuple[str, Callable[[], bytes], Any]]:
    """Each comes with what makes it, and with rows that it was not fitted to."""
    x, five = make_classification(
        TRAINING_ROWS + ROWS, 30, n_informative=15, n_classes=5, flip_y=0.05, random_state=0
    )
    x, two = x.astype(np.float32), five % 2
    random = np.random.default_rng(0)
    number = np.sin(x[:, :8]).sum(1) + x[:, 8] * x[:, 9] / 4 + random.standard_normal(len(x))
    holed = np.where(random.random(x.shape) < 0.1, np.float32("nan"), x)
    coded = x.copy()
    coded[:, :4] = np.clip(2 * x[:, :4] + 8, 0, 15).round()

    def case(name: str, model: Any, x: Any, y: Any, zipmap: bool = False, **options: Any) -> Any:
        def make() -> bytes:
            return convert(model.fit(x[:TRAINING_ROWS], y[:TRAINING_ROWS], **options), x, zipmap)

        return name, make, x[TRAINING_ROWS:]

    forest = partial(RandomForestClassifier, trees, random_state=0)
    light: dict[str, Any] = {"n_estimators": trees, "verbose": -1, "n_jobs": 1}
    yield case("random forest, 2 classes", forest(), x, two)
    yield case("random forest, 5 classes, depth 8", forest(max_depth=8), x, five)
    yield case("LightGBM, 2 classes", LGBMClassifier(**light), x, two)
    yield case("LightGBM, 2 classes, ZipMap", LGBMClassifier(**light), x, two, zipmap=True)
    yield case(
        "LightGBM, categories",
        LGBMRegressor(**light),
        coded,
        number,
        categorical_feature=[0, 1, 2, 3],
    )
    yield case("XGBoost, missing values", XGBRegressor(n_estimators=trees, n_jobs=1), holed, number)
    yield case("XGBoost, 5 classes", XGBClassifier(n_estimators=trees // 5, n_jobs=1), x, five)


def measure(session: Any, batches: list[Any]) -> Figures:
    time.sleep(REST)
    name = session.get_inputs()[0].name
    samples: list[float] = []
    end = time.monotonic() + SECONDS
    for feeds in itertools.cycle([{name: batch} for batch in batches]):
        start = time.perf_counter()
        session.run(None, feeds)
        samples.append(time.perf_counter() - start)
        if time.monotonic() > end:
            break
    return {"us": 1e6 * statistics.median(samples)}


def compare(model: bytes, batches: list[Any], threads: int, rounds: int) -> tuple[float, float]:
    """Our microseconds, and the speed-up."""
    import sluice

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    sessions = {
        "theirs": onnxruntime.InferenceSession(model, options),
        "ours": sluice.Session(model, threads=threads),
    }
    contenders = {name: partial(measure, each, batches) for name, each in sessions.items()}
    theirs, ours = (figures["us"] for figures in interleave(contenders, rounds).values())
    return ours, theirs / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--trees", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only", default="")
    parser.add_argument("--same-row", action="store_true")
    arguments = parser.parse_args()
    sys.path.append(str(build_python_package()))
    print_header(["model", "trees", "threads", "rows in a call", "Sluice, µs", "speed-up"])
    speedups = defaultdict(list)
    for trees in arguments.trees:
        for name, make, x in models(trees):
            if arguments.only not in name:
                continue
            model = make()
            singles = list(x[: 1 if arguments.same_row else 1000, None])
            for threads, batches in itertools.product(arguments.threads, [singles, [x]]):
                us, speedup = compare(model, batches, threads, arguments.rounds)
                rows = f"{len(batches[0]):,}"
                speedups[name, rows].append(speedup)
                print_row([name, trees, threads, rows, f"{us:,.1f}", f"{speedup:.2f}"])
    ranges = [[*key, f"{min(each):.2f}", f"{max(each):.2f}"] for key, each in speedups.items()]
    header = ["model", "rows in a call", "lowest speed-up", "highest speed-up"]
    publish("trees", [header, *ranges], to_docs=len(sys.argv) == 1)


if __name__ == "__main__":
    main()
