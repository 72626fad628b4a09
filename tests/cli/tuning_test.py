"""`tune`, `--tuning` and `--precision`."""

import json

import numpy as np
import pytest
from models import run, write_model

LAYERS = """
g (float[1, 32, 12, 12] x) => (float[] y) {
  a = Conv<pads = [1, 1, 1, 1]>(x, w)
  b = Relu(a)
  c = Conv<pads = [1, 1, 1, 1], group = 32>(b, d)
  y = Conv(c, p)
}"""
RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((1, 32, 12, 12), np.float32)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    shapes = {"w": (32, 32, 3, 3), "d": (32, 1, 3, 3), "p": (32, 32, 1, 1)}
    weights = {name: RANDOM.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    return write_model(tmp_path_factory.mktemp("tuning") / "m.onnx", LAYERS, **weights)


@pytest.fixture(scope="module")
def tuned(sluice, model):
    path = model.with_name("tuned.json")
    report = sluice.json("tune", model, "-o", path, "--seconds", 0)
    contents = json.loads(path.read_text())
    assert report["times"] == len(contents["times"])
    return contents


def saved(folder, contents, **changes):
    path = folder / "changed.json"
    path.write_text(json.dumps(contents | changes))
    return path


def favouring(tuned, *kernels):
    """Where two of them take a step, the last to be named wins."""
    us = {kernel: 9 - place for place, kernel in reversed(list(enumerate(kernels)))}
    return [time | {"us": us.get(time["kernel"], 1000)} for time in tuned["times"]]


def kernels(sluice, model, *options):
    steps = sluice.json("explain", model, *options)["nodes"]
    return [step["kernel"] for step in steps if step["op"] != "Copy"]


def test_it_times_rivals_and_the_parts_of_a_group_and_names_its_conditions(sluice, tuned):
    timed = {(time["backend"], time["kernel"]) for time in tuned["times"] if time["us"] > 0}
    stock = [
        "direct convolution",
        "Winograd convolution",
        "depthwise block by lines",
        "depthwise convolution",
    ]
    assert {("stock", kernel) for kernel in stock} <= timed
    assert (("onednn", "convolution") in timed) == sluice.on
    info = sluice.json("info")
    assert (tuned["version"], tuned["precision"], tuned["onednn"]) == (1, "high", sluice.on)
    assert (tuned["cpu_class"], tuned["threads"]) == (info["cpu_class"], info["threads"]["budget"])


@pytest.mark.parametrize(
    "wanted",
    [
        ["Winograd convolution", "depthwise block by lines"],
        ["direct convolution", "depthwise convolution", "direct convolution"],
    ],
)
def test_the_times_decide(sluice, model, tuned, tmp_path, wanted):
    path = saved(tmp_path, tuned, times=favouring(tuned, *wanted))
    assert kernels(sluice, model, "--tuning", path) == wanted
    expected = run(sluice, model, "--precision", "highest", x=X)["y"]
    actual = run(sluice, model, "--tuning", path, x=X)["y"]
    np.testing.assert_allclose(actual, expected, atol=1e-4 * abs(expected).max())


def test_no_time_brings_in_a_kernel_that_declines(sluice, model, tuned, tmp_path):
    names = ["Winograd convolution", "bfloat16 convolution", "depthwise block by lines", "none"]
    lies = [time | {"kernel": name, "us": 0} for time in tuned["times"] for name in names]
    options = "--precision", "highest"
    path = saved(tmp_path, tuned, precision="highest", times=lies)
    steps = sluice.json("explain", model, "--tuning", path, *options)["nodes"]
    assert {step["precision"] for step in steps} == {"float32"}
    assert "Winograd convolution" not in [step["kernel"] for step in steps]


@pytest.mark.parametrize(
    "change",
    [
        {"cpu": "Another"},
        {"cpu_class": "x"},
        {"threads": 999},
        {"precision": "bfloat16"},
        {"version": 2},
    ],
)
def test_a_foreign_file_gets_one_warning_and_changes_nothing(
    sluice, model, tuned, tmp_path, change
):
    path = saved(tmp_path, tuned, times=favouring(tuned, "depthwise convolution"), **change)
    result = sluice("explain", model, "--tuning", path)
    (line,) = result.stderr.splitlines()
    assert str(path) in line
    assert next(iter(change)) in line
    assert result.stdout == sluice("explain", model).stdout


def test_the_times_of_another_model_change_nothing(sluice, tuned, tmp_path):
    with_it = sluice("explain", sluice.digits, "--tuning", saved(tmp_path, tuned))
    assert with_it.stdout == sluice("explain", sluice.digits).stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "other"}, "did not write it"),
        ({"cpu": [[]]}, "it has no 'cpu'"),
        ({"times": [{"step": 1}]}, "not the JSON"),
        ({"times": 3}, "not the JSON"),
        ({"times": [{"step": "", "backend": "", "kernel": "", "us": -1}]}, "a time of -1"),
    ],
)
def test_a_damaged_file_is_an_error_that_names_it(sluice, model, tuned, tmp_path, change, cause):
    path = saved(tmp_path, tuned, **change)
    message = sluice.error("explain", model, "--tuning", path)
    assert str(path) in message
    assert cause in message


def test_other_files_are_errors_too(sluice, model, tmp_path):
    assert "not the JSON" in sluice.error("explain", model, "--tuning", model)
    assert "No such file" in sluice.error("explain", model, "--tuning", tmp_path / "absent")
    np.save(tmp_path / "x.npy", X)
    for read in [model, tmp_path / "x.npy"]:
        assert "would overwrite" in sluice.error(
            "tune", model, "-i", f"x={tmp_path}/x.npy", "-o", read
        )


def test_an_editors_byte_order_mark_and_line_ends_do_no_harm(sluice, model, tuned, tmp_path):
    wanted = ["direct convolution", "depthwise block by lines"]
    text = json.dumps(tuned | {"times": favouring(tuned, *wanted)}, indent=1)
    (tmp_path / "t.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert kernels(sluice, model, "--tuning", tmp_path / "t.json") == wanted


def test_compare_follows_the_precision(sluice, model):
    if not sluice.built:
        pytest.skip("there is one side")
    for precision, tolerance in {"highest": 2e-5, "high": 1e-4, "bfloat16": 1e-1}.items():
        report = sluice.json("compare", model, "--precision", precision, "--seconds", 0)
        assert report["tolerance"] == tolerance
        used = {
            node[side] for node in report["nodes"] for side in ["on_precision", "off_precision"]
        }
        assert used
        assert "bfloat16" not in used or precision == "bfloat16"


def test_a_wrong_precision_is_named(sluice, model):
    assert "expected highest, high or bfloat16" in sluice.error("run", model, "--precision", "fp16")


def test_capping_onednn_takes_amx_out_of_the_plan(sluice, model):
    cap = {"ONEDNN_MAX_CPU_ISA": "AVX512_CORE_BF16", "ENABLE_ONEDNN_OPTS": "1"}
    if sluice.built:
        assert sluice.json("info", **cap)["cpu_class"] != "amx"
    steps = sluice.json("explain", model, **cap)["nodes"]
    assert "split float32" not in [step["precision"] for step in steps]
