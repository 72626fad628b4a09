"""Softmax and LogSoftmax as exporters spell them out, and what only looks like them."""

import numpy as np
import pytest
import sluice
from onnx.reference import ReferenceEvaluator
from samples import model

FORMS = {"Softmax": "y = Div(e, sum)", "LogSoftmax": "log = Log(sum) y = Sub(shifted, log)"}
START = """g (float[4, 4] x, float[4, 4] other) => (float[4, 4] y)
    <int64[1] one = {1}, int64[1] zero = {0}, int64[2] both = {0, 1}> {
        max = ReduceMax(x, one) shifted = Sub(x, max) e = Exp(shifted) sum = ReduceSum(e, one)"""
NEAR_MISSES = [
    ("ReduceSum(e, one)", "ReduceSum(e, zero)"),
    (", one)", ", both)"),
    ("ReduceMax(", "ReduceMax<keepdims=0>("),
    ("ReduceSum(", "ReduceSum<keepdims=0>("),
    ("ReduceMax(x", "ReduceMax(other"),
    ("Sub(x, max)", "Sub(max, x)"),
    ("Exp(", "Abs("),
    ("(float[4, 4] y)", "(float[4, 4] y, float[4, 4] e)"),
]


@pytest.mark.parametrize("op", FORMS)
@pytest.mark.parametrize("change", [None, *NEAR_MISSES])
def test_only_the_whole_pattern_becomes_one_step(op, change):
    text = f"{START} {FORMS[op]} }}"
    graph = model(text.replace(*change) if change else text)
    x, other = np.random.default_rng(0).standard_normal((2, 4, 4), np.float32)
    feeds = {"x": x, "other": other}
    session = sluice.Session(graph)
    expected = ReferenceEvaluator(graph).run(None, feeds)
    np.testing.assert_allclose(session.run(None, feeds), expected, 1e-5, 1e-6)
    assert ([step.op for step in session.explain(feeds)] == [op]) == (change is None)
