"""Compares Kokoro-82M's speech with ONNX Runtime's, and prints how long each takes.

The yardstick is how far ONNX Runtime's own optimiser moves each result. For the waveform that is
very far, since the model takes the phases of a spectrum whose quiet bins are mere rounding. So the
model is also cut at that spectrum, and each half is compared alone.

usage: bench/python bench/check_kokoro.py [THREADS | --docs]

--docs measures on one thread, and rewrites its tables in the manual.
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import onnx
import onnxruntime
from harness import Figures, bold, build_python_package, interleave, publish
from huggingface_hub import hf_hub_download
from models import Feeds
from onnx import helper

HELLO_WORLD = [0, 50, 83, 54, 156, 57, 135, 16, 65, 156, 87, 158, 54, 46, 4, 0]
VOICES = 3
LEEWAY = 2  # Our distance from ONNX Runtime, over its distance from itself.
ROUNDING = 1e-4  # What the default precision allows any model.


def utterance(voice: int) -> Feeds:
    return {
        "input_ids": np.array([HELLO_WORLD]),
        "style": 0.1 * np.random.default_rng(voice).standard_normal((1, 256), np.float32),
        "speed": np.ones(1, np.float32),
    }


def with_spectrum(path: str, fed: bool) -> bytes:
    """It gives its spectrum as a second output. If `fed`, it goes on with the input `spectrum`."""
    model = onnx.load(path)
    declare = partial(helper.make_tensor_value_info, elem_type=onnx.TensorProto.FLOAT, shape=None)
    (spectrum,) = (node.output[0] for node in model.graph.node if node.op_type == "STFT")
    model.graph.output.append(declare(spectrum))
    if fed:
        model.graph.input.append(declare("spectrum"))
        for node in model.graph.node:
            node.input[:] = ["spectrum" if name == spectrum else name for name in node.input]
    return bytes(model.SerializeToString())


def peer(model: str | bytes, threads: int, optimised: bool = True) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options)


def distance(actual: Any, expected: Any) -> float:
    """The root mean square of the difference, as a share of the signal's."""
    if actual.shape != expected.shape:
        return np.inf
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


def loudness(waveform: Any) -> Any:
    """In decibels, by time and frequency. Like the ear, it overlooks the phases."""
    frames = np.lib.stride_tricks.sliding_window_view(waveform[0], 1024)[::256]
    power = np.abs(np.fft.rfft(frames * np.hanning(1024))[:, :512]) ** 2
    return 10 * np.log10(power.reshape(len(frames), 64, 8).sum(-1) + 1e-6)


def distances(actual: list[Any], expected: list[Any]) -> Figures:
    names = ["the waveform", "the waveform from a given spectrum", "the spectrum"]
    figures = dict(zip(names, map(distance, actual, expected), strict=True))
    decibels = np.abs(loudness(actual[0]) - loudness(expected[0])).mean()
    return figures | {"loudness by band, dB": float(decibels)}


def timed(session: Any, feeds: Feeds) -> Figures:
    start = time.perf_counter()
    session.run(None, feeds)
    return {"ms": 1000 * (time.perf_counter() - start)}


def results(load: Callable[[Any], Any], path: str, requests: list[Feeds]) -> list[list[Any]]:
    """For each voice, the outputs of the whole model and of the cut one."""
    whole, cut = load(path), load(with_spectrum(path, fed=True))
    return [
        whole.run(None, utterance(voice)) + cut.run(None, feeds)
        for voice, feeds in enumerate(requests)
    ]


def agrees(ours: Callable[[Any], Any], path: str, threads: int, to_docs: bool) -> bool:
    source = peer(with_spectrum(path, fed=False), threads)
    requests = [
        feeds | {"spectrum": source.run(None, feeds)[1]} for feeds in map(utterance, range(VOICES))
    ]
    expected = results(partial(peer, threads=threads), path, requests)

    def mean_distances(load: Callable[[Any], Any]) -> Figures:
        voices = list(map(distances, results(load, path, requests), expected))
        return {name: statistics.mean(voice[name] for voice in voices) for name in voices[0]}

    measured = mean_distances(ours)
    yardsticks = mean_distances(partial(peer, threads=threads, optimised=False))
    rows = [[name, f"{measured[name]:.2g}", f"{yardsticks[name]:.2g}"] for name in measured]
    header = ["difference in", "Sluice", "ONNX Runtime, unoptimised"]
    publish("kokoro_errors", [header, *rows], to_docs)
    return all(measured[name] <= max(LEEWAY * yardsticks[name], ROUNDING) for name in measured)


def print_speeds(sessions: dict[str, Any], to_docs: bool) -> None:
    contenders = {name: partial(timed, session, utterance(0)) for name, session in sessions.items()}
    interleave(contenders, rounds=1)
    ms = {name: figures["ms"] for name, figures in interleave(contenders, rounds=5).items()}
    theirs, ours = ms["ONNX Runtime"], ms["Sluice"]
    header = ["model", "ONNX Runtime, ms", "Sluice, ms", "speed-up"]
    row = ["Kokoro-82M", f"{theirs:.0f}", f"{ours:.0f}", bold(theirs / ours)]
    publish("kokoro", [header, row], to_docs)


def main() -> int:
    to_docs = sys.argv[1:] == ["--docs"]
    threads = int(sys.argv[1]) if sys.argv[1:] and not to_docs else 1
    sys.path.append(str(build_python_package()))
    import sluice

    path = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")
    ours = partial(sluice.Session, threads=threads)
    passed = agrees(ours, path, threads, to_docs)
    print_speeds({"Sluice": ours(path), "ONNX Runtime": peer(path, threads)}, to_docs)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
