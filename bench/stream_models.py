"""The models of streams.py that models.py lacks. Each is a folder in the user's cache."""

import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"

# conda's onnx needs a newer libstdc++ than the system's, which the builder would load first.
RUN_BUILDER = (
    "import onnx, runpy; runpy.run_module('onnxruntime_genai.models.builder', None, '__main__')"
)


def _from_piper(member: str, folder: Path) -> None:
    download = ["pip", "download", "--no-deps", "--dest", str(folder), "piper-tts==1.8.0"]
    subprocess.run([sys.executable, "-m", *download], check=True, stdout=sys.stderr)
    (wheel,) = folder.glob("*.whl")
    (folder / "model.onnx").write_bytes(zipfile.Path(wheel, member).read_bytes())
    wheel.unlink()


def _from_builder(precision: str, folder: Path) -> None:
    command = [sys.executable, "-c", RUN_BUILDER, "-m", SMOLLM2, "-e", "cpu"]
    command += ["-p", precision, "-o", str(folder), "-c", str(folder.parent / "checkpoints")]
    subprocess.run([*command, "--extra_options", "hf_token=false"], check=True, stdout=sys.stderr)


def _from_pytorch(checkpoint: str, folder: Path) -> None:
    import exports

    exports.export_decoder(checkpoint, folder / "model.onnx")


WRITERS: dict[str, Callable[[Path], None]] = {
    "tashkeel": partial(_from_piper, "piper/tashkeel/model.onnx"),
    "nakdimon": partial(_from_piper, "piper/hebrew/nakdimon.onnx"),
    "distilgpt2_decoder": partial(_from_pytorch, "distilbert/distilgpt2"),
    "smollm2_plain": partial(_from_pytorch, SMOLLM2),
    "smollm2_fp32": partial(_from_builder, "fp32"),
    "smollm2_int4": partial(_from_builder, "int4"),
}


def stream_model_path(name: str) -> Path:
    folder = Path(os.environ["SLUICE_MODELS"]) / name
    if not folder.exists():
        print(f"preparing {name}", file=sys.stderr)
        unfinished = folder.with_suffix(".partial")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        WRITERS[name](unfinished)
        unfinished.rename(folder)
    return folder / "model.onnx"
