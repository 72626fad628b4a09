import base64
import pickle
import shutil
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

import numpy as np
import onnx
import pytest
import sluice
from onnx.reference import ReferenceEvaluator
from samples import DIGITS, ENDLESS, SEVEN, model

FEEDS = {"image": SEVEN}
ONE = np.ones(1, np.float32)
PAIR = model("""
    g (float[n, ?, 3] x, float[1] w) => (float[n, ?, 3] sum, int64[] shape) <float[1] w = {2}> {
        sum = Add(x, w)
        shape = Shape(x)
    }""")


def backends(session):
    return {step.op: step.backend for step in session.explain(FEEDS)}


@pytest.mark.parametrize("onednn", [False, True])
def test_it_agrees_with_the_reference(onednn):
    feeds = {"image": np.random.default_rng(0).random((64, 1, 8, 8), np.float32)}
    session = sluice.Session(DIGITS, threads=2, onednn=onednn, placement="onednn")
    expected = ReferenceEvaluator(str(DIGITS)).run(None, feeds)
    np.testing.assert_allclose(session.run(None, feeds), expected, atol=1e-5)
    assert backends(session)["Conv"] == ("onednn" if onednn else "stock")


def test_it_describes_the_model():
    session = sluice.Session(PAIR)
    (x,) = session.get_inputs()
    assert (x.name, x.type, x.dtype, x.shape) == ("x", "tensor(float)", "float32", ["n", None, 3])
    assert session.get_outputs()[1] == sluice.TensorSpec("shape", "int64", None)
    assert [spec.name for spec in session.get_overridable_initializers()] == ["w"]


@pytest.mark.parametrize("omitted", ["type", "elem_type"])
def test_an_output_with_no_declared_type_is_reported_as_what_it_is(omitted):
    proto = onnx.load_from_string(PAIR)
    output = proto.graph.output[1]
    (output if omitted == "type" else output.type.tensor_type).ClearField(omitted)
    spec = sluice.Session(proto.SerializeToString()).get_outputs()[1]
    assert (spec.dtype, spec.type) == ("int64", "tensor(int64)")


def test_a_type_that_is_not_known_is_not_guessed():
    assert sluice.TensorSpec("y", None, None).type == "tensor(undefined)"


def test_bytes_need_no_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    session = pickle.loads(pickle.dumps(sluice.Session(DIGITS.read_bytes())))
    assert session.run(None, FEEDS)[0].argmax() == 7
    with pytest.raises(ValueError, match=r"^cannot load the model's bytes: [^/]*$"):
        sluice.Session(b"no model")


def test_a_step_lists_its_candidates_with_the_chosen_one_first():
    steps = sluice.Session(DIGITS).explain(FEEDS)
    step = next(step for step in steps if step.op == "Conv")
    chosen = step.candidates[0]
    assert (chosen.backend, chosen.kernel, step.precision) == (step.backend, step.kernel, "float32")
    assert {candidate.backend for candidate in step.candidates} == {"stock", "onednn"}
    assert all((each.cost is None) != (each.declined is None) for each in step.candidates)
    assert step == sluice.Step(
        step.name, "Conv", step.backend, step.kernel, step.reason, step.fused
    )


def test_outputs_come_in_the_order_asked_for():
    feeds = MappingProxyType({"x": np.zeros((1, 2, 3), np.float32), "w": ONE})
    shape, total = sluice.Session(PAIR).run(["shape", "sum"], feeds)
    assert shape.tolist() == [1, 2, 3]
    assert (total == 1).all()


def test_stock_only_bars_onednn():
    placed = backends(sluice.Session(DIGITS, placement="onednn", stock_only=["Conv"]))
    assert (placed["Conv"], placed["Gemm"]) == ("stock", "onednn")


def test_flush_denormals_reaches_the_kernels():
    square = model("g (float[1] x) => (float[1] y) { y = Mul(x, x) }")
    for flush in [False, True]:
        (y,) = sluice.Session(square, flush_denormals=flush).run(None, {"x": ONE * 1e-20})
        assert (y[0] == 0) == flush


def test_the_profile_has_every_step():
    session = sluice.Session(DIGITS)
    times = session.profile(FEEDS, runs=2)
    assert {time.step for time in times} == set(session.explain(FEEDS))
    assert [time.ms for time in times] == sorted((time.ms for time in times), reverse=True)
    assert times[0].ms > 0


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        ("absent.onnx", {}, FileNotFoundError, "absent.onnx"),
        ("absent\udcff.onnx", {}, FileNotFoundError, r"absent\\xff.onnx"),
        (f"{DIGITS}\0", {}, ValueError, "embedded null"),
        (b"<html>", {}, ValueError, "an HTML page"),
        (b"\x14\0\0\0ORTM", {}, ValueError, r"ORT format \(use the \.onnx"),
        (None, {}, TypeError, "NoneType"),
        (model("g (float x) => (float y) { y = Wish(x) }"), {}, NotImplementedError, "Wish"),
        (DIGITS, {"threads": 0}, ValueError, "threads is "),
        (DIGITS, {"inter_op": -1}, ValueError, "inter_op is "),
        (DIGITS, {"cache_bytes": -1}, ValueError, "cache_bytes is -1"),
        (DIGITS, {"placement": "best"}, ValueError, "placement is 'best'"),
        (DIGITS, {"onednn": "off"}, TypeError, "onednn is 'off'"),
        (DIGITS, {"stock_only": "Conv"}, TypeError, "stock_only is 'Conv'"),
        (DIGITS, {"stock_only": ["Cnov"]}, ValueError, "stock_only has 'Cnov'"),
        (DIGITS, {"threads": 2**40}, ValueError, "threads is 1099511627776"),
        (DIGITS, {"inter_op": 2.0}, TypeError, "inter_op is 2.0"),
        (DIGITS, {"flush_denormals": 1}, TypeError, "flush_denormals is 1"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isprintable() else "",
)
def test_a_bad_load_names_its_cause(source, options, error, message):
    with pytest.raises(error, match=message):
        sluice.Session(source, **options)


@pytest.mark.parametrize(
    ("names", "feeds", "error", "message"),
    [
        (None, {}, ValueError, "'image' is missing"),
        (None, {"picture": SEVEN}, ValueError, "no input named 'picture'"),
        (None, {"image": SEVEN.astype(float)}, ValueError, "is float64.*expected float32"),
        (None, {"image": None}, TypeError, "'image' is NoneType"),
        (None, {0: SEVEN}, TypeError, "must be a str"),
        (None, [SEVEN], TypeError, "input_feed is a list"),
        (["odds"], FEEDS, ValueError, "no output named 'odds': expected 'probabilities'"),
        ("probabilities", FEEDS, TypeError, "expected a list"),
    ],
)
def test_a_bad_run_names_its_cause(names, feeds, error, message):
    session = sluice.Session(DIGITS)
    with pytest.raises(error, match=message):
        session.run(names, feeds)
    assert session.run(None, FEEDS)[0].argmax() == 7


def test_too_much_memory_is_an_exception():
    fill = model("g (int64[1] n) => (float[?] y) { y = ConstantOfShape(n) }")
    with pytest.raises(MemoryError):
        sluice.Session(fill).run(None, {"n": np.array([2**45])})


def test_a_timeout_ends_a_run():
    with pytest.raises(TimeoutError):
        sluice.Session(ENDLESS).run(None, {"x": ONE}, timeout=0.01)
    session = sluice.Session(DIGITS)
    assert session.run(None, FEEDS, timeout=float("inf"))[0].argmax() == 7
    with pytest.raises(ValueError, match="timeout is nan"):
        session.run(None, FEEDS, timeout=float("nan"))


def test_other_threads_go_on_during_a_run():
    session = sluice.Session(ENDLESS)
    started, noticed = threading.Event(), threading.Event()
    observer = threading.Thread(target=lambda: started.wait() and noticed.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # The observer now gets the GIL only if it is given up.
    try:
        observer.start()
        started.set()
        give_up = time.monotonic() + 60
        while not noticed.is_set() and time.monotonic() < give_up:
            with pytest.raises(TimeoutError):
                session.run(None, {"x": ONE}, timeout=0.01)
        assert noticed.is_set()
    finally:
        sys.setswitchinterval(interval)
        observer.join()


def test_threads_share_a_session():
    session = sluice.Session(PAIR)

    def add_two(i):
        return session.run(["sum"], {"x": np.full((i % 3 + 1, 1, 3), i, np.float32)})[0].max()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_two, range(200))) == list(range(2, 202))


def test_a_pickle_carries_the_model_and_the_options(tmp_path):
    path = tmp_path / "copy.onnx"
    shutil.copyfile(DIGITS, path)
    original = sluice.Session(path, placement="onednn", stock_only=["Gemm"])
    pickled = pickle.dumps(original)
    path.write_bytes(PAIR)

    clone = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert clone.explain(FEEDS) == original.explain(FEEDS)
    assert clone.run(None, FEEDS)[0].argmax() == 7
    with pytest.raises(pickle.PicklingError, match="has changed since"):
        pickle.dumps(original)


def declined_by(session):
    return {candidate.declined for step in session.explain(FEEDS) for candidate in step.candidates}


def test_the_precision_reaches_the_planner_and_travels_in_a_pickle():
    refusal = "it needs the precision 'bfloat16'"
    assert refusal in declined_by(sluice.Session(DIGITS))
    clone = pickle.loads(pickle.dumps(sluice.Session(DIGITS, precision="bfloat16")))
    assert refusal not in declined_by(clone)
    assert clone.run(None, FEEDS)[0].argmax() == 7
    with pytest.raises(ValueError, match="precision is 'half': expected highest, high or bfloat16"):
        sluice.Session(DIGITS, precision="half")


def test_a_tuning_travels_in_a_pickle_and_warns_on_another_machine(tmp_path):
    path = tmp_path / "tuning.json"
    with pytest.raises(FileNotFoundError, match=r"tuning\.json"):
        sluice.Session(DIGITS, tuning=path)
    path.write_text('{"format": "sluice tuning", "version": 1, "cpu": "Another"}')
    with pytest.warns(RuntimeWarning, match=r"tuning\.json' is ignored: its cpu is .Another"):
        pickled = pickle.dumps(sluice.Session(DIGITS, tuning=path))
    path.unlink()
    with pytest.warns(RuntimeWarning, match="its cpu is .Another") as warned:
        clone = pickle.loads(pickled)
    assert len(warned) == 1
    assert clone.explain(FEEDS) == sluice.Session(DIGITS).explain(FEEDS)


def test_a_pickle_finds_external_weights_where_they_were(tmp_path):
    onnx.save(onnx.load(DIGITS), tmp_path / "m.onnx", save_as_external_data=True, location="w.bin")
    pickled = pickle.dumps(sluice.Session(tmp_path / "m.onnx"))
    assert pickle.loads(pickled).run(None, FEEDS)[0].argmax() == 7
    (tmp_path / "m.onnx").unlink()
    with pytest.raises(FileNotFoundError, match=r"w\.bin"):
        pickle.loads(pickled)


# From release 0.1.0: a session of y = Neg(x) made from bytes, one made from a path, and a Step.
RELEASED_PICKLE = """
gASVVAIAAAAAAABdlCiMD3NsdWljZS5fc2Vzc2lvbpSMB1Nlc3Npb26Uk5QpgZR9lCiMB19zb3VyY2WUjBRzbHVpY2UuX21v
ZGVsX3NvdXJjZZSMCk1vZGVsQnl0ZXOUk5QpgZR9lCiMCV9jb250ZW50c5RDPggKOjQKDQoBeBIBeSIDTmVnOgASAWdaDwoB
eBIKCggIARIECgIIAWIPCgF5EgoKCAgBEgQKAggBQgQKABAVlIwHX29yaWdpbpROdWKMCF9vcHRpb25zlH2UKIwHdGhyZWFk
c5RLAYwGb25lZG5ulE6MCXBsYWNlbWVudJSMBGF1dG+UjApzdG9ja19vbmx5lCmMCGludGVyX29wlE6MD2ZsdXNoX2Rlbm9y
bWFsc5SJjAtjYWNoZV9ieXRlc5ROdYwNX291dHB1dF9pbmRleJR9lIwBeZRLAHN1YmgDKYGUfZQoaAZoCUM+CAo6NAoNCgF4
EgF5IgNOZWc6ABIBZ1oPCgF4EgoKCAgBEgQKAggBYg8KAXkSCgoICAESBAoCCAFCBAoAEBWUjAdwYXRobGlilIwJUG9zaXhQ
YXRolJOUKIwBL5SMA3NydpSMAm1slIwIbmVnLm9ubniUdJRSlIaUUpRoD32UKGgRTmgSTmgTaBRoFSloFk5oF4loGE51aBl9
lGgbSwBzdWJoAYwEU3RlcJSTlCmBlH2UKIwEbmFtZZRoG4wCb3CUjANOZWeUjAdiYWNrZW5klIwFc3RvY2uUjAZrZXJuZWyU
jANuZWeUjAZyZWFzb26UjACUjAVmdXNlZJQpdWJlLg==
"""


def test_a_pickle_from_the_first_release_opens():
    from_bytes, from_path, step = pickle.loads(base64.b64decode(RELEASED_PICKLE))
    for session in [from_bytes, from_path]:
        assert session.run(["y"], {"x": ONE})[0].tolist() == [-1]
    assert (step.op, step.precision, step.candidates) == ("Neg", None, ())
