"""Each command's output, and its answer to bad usage."""

import json
import shutil

import numpy as np
import onnx
import pytest
from models import run, write_model
from onnx.reference import ReferenceEvaluator


def test_run_matches_the_reference_on_any_batch(sluice, tmp_path):
    images = np.random.default_rng(0).random((3, 1, 8, 8), dtype=np.float32)
    model = tmp_path / "digits.onnx"
    shutil.copy(sluice.digits, model)
    (expected,) = ReferenceEvaluator(str(model)).run(None, {"image": images})
    actual = run(sluice, model, "--placement", "onednn", image=images)["probabilities"]
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_paths_are_from_where_bazel_run_was_typed(sluice, tmp_path):
    folder = tmp_path / "my models"
    folder.mkdir()
    shutil.copy(sluice.digits, folder / "a b.onnx")
    shutil.copy(sluice.seven, folder / "x=1.npy")
    for given in ["image=x=1.npy", "x=1.npy"]:
        result = sluice.json("run", "-i", given, "a b.onnx", BUILD_WORKING_DIRECTORY=str(folder))
        assert result["outputs"][0]["argmax"] == 7


def test_explain_gives_each_steps_backend_and_reason(sluice):
    def convolutions(*arguments):
        nodes = sluice.json("explain", sluice.digits, "--placement", "onednn", *arguments)["nodes"]
        return [node for node in nodes if node["op"] == "Conv"]

    nodes = convolutions("--dim", "batch=4")
    assert [node["backend"] for node in nodes] == [sluice.backend] * 3
    assert [len(node["fused"]) for node in nodes] == [1, 1, 2]
    assert all(node["kernel"] and node["reason"] for node in nodes)
    barred = convolutions("--stock-only", nodes[1]["name"])
    assert [node["backend"] for node in barred] == [sluice.backend, "stock", sluice.backend]
    assert {node["backend"] for node in convolutions("--stock-only", "Conv")} == {"stock"}


def test_explain_lists_the_candidates_that_lost(sluice):
    nodes = sluice.json("explain", sluice.digits)["nodes"]
    node = next(node for node in nodes if node["op"] == "Conv")
    chosen = node["candidates"][0]
    assert (chosen["backend"], chosen["kernel"]) == (node["backend"], node["kernel"])
    assert node["precision"] == "float32"
    for candidate in node["candidates"]:
        assert list(candidate) == ["backend", "kernel", "cost", "declined"]
        assert (candidate["cost"] is None) != (candidate["declined"] is None)
    assert not sluice.on or "onednn" in {each["backend"] for each in node["candidates"]}

    lines = sluice("explain", sluice.digits).stdout.splitlines()
    assert [line.split()[:2] for line in lines if line.startswith(" ")] == [
        ["declined:" if loser["cost"] is None else "lost:", loser["backend"]]
        for node in nodes
        for loser in node["candidates"][1:]
    ]


def test_bench_reports_its_figures(sluice):
    figures = sluice.json("bench", sluice.digits, "--seconds", 0.02, "--callers", 3)
    assert figures["runs"] >= 3
    assert figures["p99_ms"] >= figures["median_ms"] > 0
    assert min(figures["runs_per_s"], figures["load_ms"], figures["peak_rss_mb"]) > 0


def test_bench_can_vary_a_size_and_then_shows_planning(sluice, tmp_path):
    model = write_model(tmp_path / "m.onnx", "g (float[n] x) => (float[n] y) { y = Softmax(x) }")
    varied = sluice.json("bench", model, "--seconds", 600, "--dim", "n=3:9")
    assert varied["runs"] == 6  # The first is reported apart.
    assert varied["planning_ms"] > 0
    assert varied["made_up_inputs"][0]["shape"] == [3]
    steady = sluice.json("bench", model, "--seconds", 0, "--dim", "n=3")
    assert steady["planning_ms"] == 0 < steady["first_planning_ms"]
    assert "from a smaller one to a larger" in sluice.error("bench", model, "--dim", "n=9:3")
    assert "only `bench` takes" in sluice.error("profile", model, "--dim", "n=3:9")


def test_profile_accounts_for_every_step(sluice, tmp_path):
    trace = tmp_path / "trace.json"
    arguments = ["--seconds", 0, "--placement", "onednn", "--trace", trace]
    profile = sluice.json("profile", sluice.digits, *arguments)
    assert profile["ops"][-1]["cumulative_share"] == pytest.approx(1)
    assert next(op["count"] for op in profile["ops"] if op["name"] == "Conv") == 3
    assert (profile["onednn_share"] > 0) == sluice.on
    assert profile["first_planning_ms"] > 0
    events = json.loads(trace.read_text())["traceEvents"]
    assert {event["name"] for event in events} == {node["name"] for node in profile["nodes"]}


@pytest.mark.parametrize("command", ["bench", "profile"])
def test_timings_say_whether_the_inputs_were_made_up(sluice, command):
    made_up = [command, sluice.digits, "--seconds", 0, "--dim", "batch=3"]
    image = {"name": "image", "dtype": "float32", "shape": [3, 1, 8, 8]}
    assert sluice.json(*made_up)["made_up_inputs"] == [image]
    *_, note, listed = sluice(*made_up).stdout.splitlines()
    assert note.startswith("The inputs were made up.")
    assert listed == "  image: float32[3, 1, 8, 8]"

    given = [command, sluice.digits, "--seconds", 0, "-i", sluice.seven]
    assert sluice.json(*given)["made_up_inputs"] == []
    assert "made up" not in sluice(*given).stdout


def test_a_long_list_of_made_up_inputs_is_cut_short_in_text_alone(sluice, tmp_path):
    names = [f"x{index}" for index in range(10)]
    inputs = ", ".join(f"float {name}" for name in names)
    graph = f"g ({inputs}) => (float y) {{ y = Sum({', '.join(names)}) }}"
    arguments = ["bench", write_model(tmp_path / "m.onnx", graph), "--seconds", 0]
    assert [each["name"] for each in sluice.json(*arguments)["made_up_inputs"]] == names
    assert sluice(*arguments).stdout.endswith("  x7: float32[]\n  and 2 more, which --json lists\n")


def test_compare_exits_1_and_names_the_node_when_the_sides_differ(sluice, tmp_path):
    model = write_model(
        tmp_path / "m.onnx", "g (float[4096] x) => (float[4096] y) { a = Tanh(x) y = Softmax(a) }"
    )
    arguments = ["compare", model, "--seconds", 0, "--placement", "onednn"]
    if not sluice.built:
        assert "nothing to compare" in sluice.error(*arguments)
        return
    assert sluice.json(*arguments)["first_divergent_node"] is None
    assert sluice.json(*arguments, "--tolerance", 0, status=1)["first_divergent_node"] == "a"


def test_calibrate_needs_a_second_thread(sluice):
    assert "the budget is 1" in sluice.error("calibrate", "--threads", 1)
    assert "export SLUICE_PARALLEL_THRESHOLD_NS=" in sluice("calibrate", "--threads", 2).stdout


def test_names_stay_text(sluice, tmp_path):
    name = 'a="b"/\\é\n\x1b[2J'
    value = onnx.helper.make_tensor_value_info
    node = onnx.helper.make_node("Neg", [name], [name + "y"], name=name)
    graph = onnx.helper.make_graph([node], "g", [value(name, 1, [1])], [value(name + "y", 1, [1])])
    onnx.save(onnx.helper.make_model(graph), tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", np.ones(1, np.float32))
    assert run(sluice, tmp_path / "m.onnx", "-i", f"{name}={tmp_path}/x.npy")[name + "y"] == -1
    assert sluice.json("explain", tmp_path / "m.onnx")["nodes"][0]["name"] == name
    assert "\x1b" not in sluice("explain", tmp_path / "m.onnx").stdout
    assert "\x1b" not in sluice("bench", tmp_path / "m.onnx", "--seconds", 0).stdout


def test_an_output_name_with_a_nul_is_not_saved_cut_short(sluice, tmp_path):
    path = write_model(
        tmp_path / "m.onnx", "g () => (float y_z) { y_z = Constant<value_float = 1.0>() }"
    )
    path.write_bytes(path.read_bytes().replace(b"y_z", b"y\0z"))
    assert r"'y\x00z' has a NUL" in sluice.error("run", path, "-o", tmp_path / "out.npz")
    assert not (tmp_path / "out.npz").exists()
    assert sluice.json("run", path)["outputs"][0]["name"] == "y\0z"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--threads", "0"], "--threads is '0'"),
        (["--threads", "many"], "--threads is 'many'"),
        (["--inter-op", "-3"], "--inter-op is '-3'"),
        (["--callers", "1000000"], "--callers is '1000000'"),
        (["--seconds", "nan"], "--seconds"),
        (["--onednn", "2"], "--onednn is '2'"),
        (["--placement", "gpu"], "--placement"),
        (["--dim", "height=2"], "no size named 'height': it has batch"),
        (["--dim", "batch=-1"], "expected NAME=N"),
        (["--frobnicate"], "--frobnicate"),
    ],
)
def test_bad_usage_names_the_option(sluice, arguments, message):
    assert message in sluice.error("bench", sluice.digits, *arguments)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "'image' is missing: expected float32[batch, 1, 8, 8]"),
        ({"img": np.zeros(1)}, "no input named 'img': expected 'image'"),
        ({"image": np.zeros((1, 1, 8, 8), int)}, "is int64[1, 1, 8, 8]: expected float32[batch"),
        ({"image": np.zeros((8, 8), "f")}, "is float32[8, 8]: expected float32[batch, 1, 8, 8]"),
        ({"image": np.full((1, 1, 8, 8), 1e300)}, "1e+300 does not fit"),
    ],
)
def test_a_wrong_input_leaves_the_output_file_alone(sluice, tmp_path, inputs, message):
    np.savez(tmp_path / "in.npz", **inputs)
    output = tmp_path / "out.npz"
    output.write_text("precious")
    assert message in sluice.error("run", sluice.digits, "-i", tmp_path / "in.npz", "-o", output)
    assert output.read_text() == "precious"
    assert len(list(tmp_path.iterdir())) == 2


def test_an_output_that_cannot_be_written_is_named(sluice, tmp_path):
    target = tmp_path / "missing" / "out.npz"
    message = sluice.error("run", sluice.digits, "-i", sluice.seven, "-o", target)
    assert f"cannot write '{target}': No such file" in message


def test_exit_may_come_just_as_the_workers_go_to_sleep(sluice):
    arguments = ["run", sluice.digits, "-i", sluice.seven, "--threads", 2]
    for spin in range(100, 1000, 30):
        result = sluice(*arguments, SLUICE_SPIN_US=str(spin), SLUICE_PARALLEL_THRESHOLD_NS="0")
        assert "at index 7" in result.stdout
