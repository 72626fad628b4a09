"""Imports the named packages in that order, and checks that they all still work.

usage: peers.py sluice torch onnx onnxruntime    (run by tools/check-packages)
"""

import importlib
import sys

import numpy as np

DIGITS = "examples/digits/digits.onnx"
IMAGES = np.random.default_rng(0).random((256, 1, 8, 8), np.float32)


def use_sluice(sluice):
    session = sluice.Session(DIGITS, onednn=True, placement="onednn")
    return session.run(None, {"image": IMAGES})[0]


def use_onnxruntime(onnxruntime):
    return onnxruntime.InferenceSession(DIGITS).run(None, {"image": IMAGES})[0]


def use_onnx(onnx):
    onnx.checker.check_model(DIGITS, full_check=True)


def use_torch(torch):
    # Large enough for its oneDNN and its OpenMP team.
    y = torch.nn.functional.conv2d(torch.ones(8, 16, 64, 64), torch.ones(16, 16, 3, 3))
    assert (y == 144).all()


def exchange_tensors(sluice, torch):
    x = torch.arange(12.0).reshape(3, 4)
    assert sluice.eager.neg(x.T[1:], out=x.T[1:]).data_ptr() == x.T[1:].data_ptr()
    assert x[1].tolist() == [4, -5, -6, -7]
    assert sluice.eager.cast(x.bfloat16(), "float32").tolist() == x.tolist()
    y = sluice.eager.abs(x)
    assert torch.from_dlpack(y).data_ptr() == y.ctypes.data


def main(names):
    # Each is used before the next is imported, and again once all are in.
    for _ in range(2):
        results = {name: globals()["use_" + name](importlib.import_module(name)) for name in names}
    np.testing.assert_allclose(results["sluice"], results["onnxruntime"], atol=1e-5)
    exchange_tensors(sys.modules["sluice"], sys.modules["torch"])
    print("ok:", *names)


if __name__ == "__main__":
    main(sys.argv[1:])
