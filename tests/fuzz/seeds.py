"""Writes the fuzzers' first inputs into the folder given."""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import signal_seeds
from classical_seeds import classical_seeds
from vendor_seeds import vendor_seeds

corpora = Path(sys.argv[1])
for name in ["npy", "npz", "model"]:
    (corpora / name).mkdir(parents=True, exist_ok=True)

for index, dtype in enumerate(["<f4", ">f8", "<f2", "<i8", "|u1", "|b1", "<U3"]):
    array = np.arange(6).reshape(2, 3).astype(dtype)
    np.save(corpora / "npy" / str(index), array.T if index % 2 else array)
    save = np.savez_compressed if index % 2 else np.savez
    save(corpora / "npz" / str(index), a=array, b=array[0])

# Small integer inputs become weights, so that shapes, axes and pads are right and get mutated.
for folder in (Path(onnx.__file__).parent / "backend/test/data/node").iterdir():
    model = onnx.load(folder / "model.onnx")
    for index, value in enumerate(model.graph.input):
        file = folder / f"test_data_set_0/input_{index}.pb"
        if index > 0 and value.type.HasField("tensor_type") and file.stat().st_size < 120:
            model.graph.initializer.append(onnx.load_tensor(file))
    if model.ByteSize() < 2048:
        onnx.save(model, corpora / "model" / f"{folder.name}.onnx")

tokenizer = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
    g (string[3] x) => (words, pieces) {
        words = com.microsoft.Tokenizer<mark=1, mincharnum=2, pad_value="#", tokenexp="[a-z]+">(x)
        pieces = com.microsoft.Tokenizer<mark=0, mincharnum=1, pad_value="", separators=[" "]>(x)
    }""")
ours = [tokenizer, *classical_seeds(), *signal_seeds.models().values(), *vendor_seeds().values()]
for index, model in enumerate(ours):
    onnx.save(model, corpora / "model" / f"seed_{index}.onnx")
