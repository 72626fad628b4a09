"""Strings, sequences and optionals in the command's files."""

import json

import numpy as np
import pytest
from models import run, write_model

WORDS = np.array([["été", ""], ["a\0b", "😀\x1b"]])


def identity(folder, onnx_type):
    return write_model(
        folder / "m.onnx", f"g ({onnx_type} x) => ({onnx_type} y) {{ y = Identity(x) }}"
    )


def given(folder, value, encoding="utf-8"):
    (folder / "x.json").write_text(json.dumps(value, ensure_ascii=False), encoding)
    return "-i", folder / "x.json"


@pytest.mark.parametrize("x", [WORDS, WORDS.T, WORDS.astype(">U5"), WORDS[0, 0], WORDS[:0]])
def test_strings_in_numpys_files(sluice, tmp_path, x):
    assert run(sluice, identity(tmp_path, "string[]"), x=x)["y"].tolist() == x.tolist()


@pytest.mark.parametrize(
    ("onnx_type", "value"),
    [
        ("string[]", WORDS.tolist()),
        ("seq(int64[])", [[2**63 - 1], [[1, 2], [3, 4]], -5]),
        ("seq(bool[])", [[True, False]]),
        ("seq(float[])", [[0.5, None]]),
        ("seq(map(int64, float))", [{"1": 0.5, "-2": 0.25}, {}]),
        ("map(string, string)", {"é": "b"}),
        ("optional(seq(float[]))", None),
    ],
)
def test_values_in_json(sluice, tmp_path, onnx_type, value):
    model = identity(tmp_path, onnx_type)
    (output,) = sluice.json("run", model, *given(tmp_path, value, "utf-8-sig"))["outputs"]
    assert output["value"] == value
    assert "\x1b" not in sluice("run", model, *given(tmp_path, value)).stdout
    if sluice.built:
        assert sluice.json("compare", model, "--seconds", 0.01, *given(tmp_path, value))["agree"]


def test_containers_are_saved_as_their_arrays(sluice, tmp_path):
    model = identity(tmp_path, "seq(map(string, float))")
    saved = run(sluice, model, *given(tmp_path, [{"a": 1}]))
    assert {name: array.tolist() for name, array in saved.items()} == {
        "y/0/keys": ["a"],
        "y/0/values": [1],
    }


@pytest.mark.parametrize(
    ("onnx_type", "value", "message"),
    [
        ("float[]", [[1], []], "rows differ in length"),
        ("float[]", [1, [2]], "an array where it should have a number"),
        ("float[]", 1e300, "1e+300 where it should have float32"),
        ("int8[]", [300], "300 where it should have int8"),
        ("int4[]", [8], "8 where it should have int4"),
        ("int64[]", [0.5], "0.5 where it should have int64"),
        ("string[]", [1], "1 where it should have a string"),
        ("map(int64, float)", {"a": 1}, "the key 'a'"),
        ("seq(float[])", {}, "an object where it should have an array"),
    ],
)
def test_json_of_the_wrong_type_is_named(sluice, tmp_path, onnx_type, value, message):
    assert message in sluice.error("run", identity(tmp_path, onnx_type), *given(tmp_path, value))


def test_what_cannot_be_read_or_made_up_is_named(sluice, tmp_path):
    model = identity(tmp_path, "string[1]")
    assert "not JSON in UTF-8" in sluice.error("run", model, *given(tmp_path, ["é"], "utf-16"))
    assert "cannot be made up" in sluice.error("explain", model)


@pytest.mark.parametrize(
    ("onnx_type", "value", "saved_as"),
    [
        ("int4", [-8, 7], np.int8),
        ("uint4", [0, 15], np.int8),
        ("float8e5m2", [0.5, -4], np.float32),
    ],
)
def test_narrow_types_come_from_json_and_are_saved_wider(
    sluice, tmp_path, onnx_type, value, saved_as
):
    model = identity(tmp_path, f"{onnx_type}[]")
    saved = run(sluice, model, *given(tmp_path, value))["y"]
    assert (saved.dtype, saved.tolist()) == (saved_as, value)
