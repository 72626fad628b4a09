"""Five packages that embed a model: inputs for each, and the calls that its own manual shows.

Each imports its package late, so that the worker can choose the engine first.
"""

import base64
import io
import json
import os
import random
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Results: TypeAlias = dict[str, Any]  # Whatever NumPy can make arrays of.
Run: TypeAlias = Callable[[Any], Results]

SENTENCES = [
    "The river rose two metres during the night.",
    "Open the lower gate before the barge arrives.",
    "Invoice 4417 is due on 12 March.",
    "A heron stood on the wall and watched the water.",
    "Nobody had oiled the chain since last winter.",
    "Please keep the towpath clear for walkers.",
]
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
EMBEDDER = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Program:
    work: str
    make_input: Callable[[], Any]
    load: Callable[[], Run]
    is_sensible: Callable[[Results], bool]  # Two engines that both found nothing would agree.
    tolerance: float = 1e-4  # Of the largest float. Text and integers must be equal.


def paragraphs() -> list[str]:
    rng = random.Random(0)
    return [" ".join(rng.choices(SENTENCES, k=rng.randint(1, 8))) for _ in range(32)]


def page() -> Any:
    from PIL import Image, ImageDraw, ImageFont

    picture = Image.new("RGB", (960, 540), "white")
    for row, sentence in enumerate(SENTENCES):
        font = ImageFont.load_default(36 - 2 * row)
        ImageDraw.Draw(picture).text((40, 40 + 80 * row), sentence, "black", font)
    return picture


def files() -> list[bytes]:
    prose = "\n\n".join(paragraphs())
    picture, document, archive = io.BytesIO(), io.BytesIO(), io.BytesIO()
    page().save(picture, "PNG")
    page().save(document, "PDF")
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr(zipfile.ZipInfo("prose.txt"), prose)
    texts = [
        prose,
        json.dumps([{"id": i, "text": text} for i, text in enumerate(SENTENCES)], indent=2),
        "id,length\n" + "".join(f"{i},{len(text)}\n" for i, text in enumerate(paragraphs())),
        "<html><body>" + "".join(f"<p>{text}</p>\n" for text in SENTENCES) + "</body></html>",
    ]
    noise = random.Random(0).randbytes(4096)
    return [
        *(text.encode() for text in texts),
        *(buffer.getvalue() for buffer in (picture, document, archive)),
        Path(__file__).read_bytes(),
        base64.encodebytes(noise),
        noise,
    ]


def speech() -> Any:
    """The sentences, with a pause after each, at 16 kHz."""
    said = load_piper()(" ".join(SENTENCES))
    parts = [part for audio in said.values() for part in (audio, np.zeros(3 * 22050))]
    audio = np.concatenate(parts)
    times = np.arange(0, len(audio), 22050 / 16000)
    hiss = np.random.default_rng(0).normal(0, 0.003, len(times))
    return (np.interp(times, np.arange(len(audio)), audio) + hiss).astype(np.float32)


def load_magika() -> Run:
    from magika import Magika

    magika = Magika()

    def run(contents: list[bytes]) -> Results:
        found = [magika.identify_bytes(content) for content in contents]
        return {
            "labels": [str(each.output.label) for each in found],
            "scores": [each.score for each in found],
        }

    return run


def load_rapidocr() -> Run:
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "error"})

    def run(picture: Any) -> Results:
        read = engine(picture)
        return {"lines": read.txts, "boxes": read.boxes.astype(int), "scores": read.scores}

    return run


def load_voice_detector() -> Run:
    from faster_whisper import vad

    model = vad.get_vad_model()

    def run(audio: Any) -> Results:
        spans = vad.get_speech_timestamps(audio)
        return {
            "spans": [(span["start"], span["end"]) for span in spans],
            "probabilities": model(audio[: len(audio) // 512 * 512].copy()),
        }

    return run


def load_piper() -> Run:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig

    paths = [hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, f"{VOICE}.json")]
    voice = PiperVoice.load(*paths)
    no_noise = SynthesisConfig(noise_scale=0, noise_w_scale=0)

    def run(text: str) -> Results:
        chunks = voice.synthesize(text, no_noise)
        return {f"sentence {i}": chunk.audio_float_array for i, chunk in enumerate(chunks)}

    return run


def load_fastembed() -> Run:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(
        EMBEDDER, PoolingType.MEAN, normalization=True, sources=ModelSource(hf=EMBEDDER), dim=384
    )
    model = TextEmbedding(EMBEDDER, cache_dir=f"{os.environ['SLUICE_MODELS']}/fastembed")
    return lambda texts: {"embeddings": list(model.embed(texts))}


PROGRAMS = {
    "magika": Program(
        "names the types of 10 files",
        files,
        load_magika,
        lambda results: {"json", "html", "png", "pdf", "python"} <= set(results["labels"]),
    ),
    "rapidocr": Program(
        "reads 6 lines from a picture",
        page,
        load_rapidocr,
        lambda results: SENTENCES[0] in results["lines"],
    ),
    "faster-whisper": Program(
        "finds 6 sentences in a recording",
        speech,
        load_voice_detector,
        lambda results: len(results["spans"]) == len(SENTENCES),
    ),
    "piper-tts": Program(
        "says 3 sentences",
        lambda: " ".join(SENTENCES[:3]),
        load_piper,
        lambda results: all(audio.std() > 0.01 for audio in results.values()),
        # This model magnifies a rounding error a hundredfold, so that ONNX Runtime's optimised and
        # unoptimised runs differ by 1e-4.
        tolerance=1e-3,
    ),
    "fastembed": Program(
        "embeds 32 paragraphs",
        paragraphs,
        load_fastembed,
        lambda results: np.linalg.matrix_rank(results["embeddings"]) > len(SENTENCES),
    ),
}
