"""A short request beside a long one that holds the whole budget of 2.

usage: bench/python bench/short_and_long.py [--docs]
"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from harness import ROOT, Figures, build_python_package, interleave, publish
from models import model_path, sentence

ROUNDS = 9
SECONDS = 2
PAUSE_S = 0.005
DIGITS = ROOT / "examples/digits"


def times_ms(call: Callable[[], object], pause_s: float = 0) -> list[float]:
    times, end = [], time.perf_counter() + SECONDS
    while (start := time.perf_counter()) < end:
        call()
        times.append(1000 * (time.perf_counter() - start))
        time.sleep(pause_s)
    return times


def together(long: Callable[[], object], short: Callable[[], object] | None) -> Figures:
    with ThreadPoolExecutor() as pool:
        longs = pool.submit(times_ms, long)
        shorts = times_ms(short, PAUSE_S) if short else [0.0]
    return {
        "long": float(np.median(longs.result())),
        "p95": float(np.quantile(shorts, 0.95)),
    }


def main() -> None:
    sys.path.append(str(build_python_package()))
    import sluice

    sluice.configure_threads(2)
    image = {"image": np.load(DIGITS / "seven.npy")}
    short = partial(sluice.Session(DIGITS / "digits.onnx").run, None, image)
    minilm = model_path("minilm")
    longs: dict[str, Callable[[], object]] = {
        "MiniLM on 16 sentences of 256 tokens": partial(
            sluice.Session(minilm).run, None, sentence(256, batch=16)
        ),
        "loading MiniLM, and its first run": lambda: sluice.Session(minilm).run(None, sentence(16)),
    }
    header = ["long work", "its time alone, ms", "its slowdown", "short request, ms"]
    rows: list[list[object]] = [[*header, "short request ÷ long work"]]
    short()
    for title, long in longs.items():
        long()
        contenders = {
            "alone": partial(together, long, None),
            "both": partial(together, long, short),
        }
        alone, both = interleave(contenders, ROUNDS).values()
        loss, share = both["long"] / alone["long"] - 1, both["p95"] / alone["long"]
        rows.append(
            [title, f"{alone['long']:.0f}", f"{loss:.1%}", f"{both['p95']:.2f}", f"{share:.1%}"]
        )
    publish("short_and_long", rows, "--docs" in sys.argv)


if __name__ == "__main__":
    main()
