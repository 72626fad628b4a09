"""What is expected here is what ONNX Runtime 1.32 does, but where a test says otherwise."""

import json
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import sluice
import sluice.onnxruntime as ort
from samples import DIGITS, ENDLESS, SEVEN, identity, model
from sluice.onnxruntime.capi import onnxruntime_pybind11_state as errors

TWO_OUTPUTS = model("g (float[N] x) => (float[N] y, float[N] z) { y = Relu(x) z = Neg(x) }")
WEIGHTED = model(
    "g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}> { y = Mul(x, w) }"
)
X = np.float32([1, -2, 3])


def options(entries=(), **attributes):
    made = ort.SessionOptions()
    for name, value in attributes.items():
        setattr(made, name, value)
    for key, value in dict(entries).items():
        made.add_session_config_entry(key, value)
    return made


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_runs_a_model():
    session = ort.InferenceSession(DIGITS, providers=["CPUExecutionProvider"])
    assert session.run(None, {"image": SEVEN})[0].argmax() == 7
    z, y = ort.InferenceSession(TWO_OUTPUTS).run(("z", "y"), {"x": X})
    assert_same(z, -X)
    assert_same(y, np.maximum(X, 0))


def test_describes_a_model():
    proto = onnx.load_from_string(WEIGHTED)
    proto.producer_name = "a test"
    onnx.helper.set_model_props(proto, {"labels": "é\nb"})
    session = ort.InferenceSession(proto.SerializeToString())
    assert session.get_inputs() == [ort.NodeArg("x", "tensor(float)", [2])]
    assert [arg.name for arg in session.get_overridable_initializers()] == ["w"]
    assert [arg.name for arg in session.get_outputs()] == ["y"]
    meta = session.get_modelmeta()
    assert (meta.producer_name, meta.custom_metadata_map) == ("a test", {"labels": "é\nb"})
    assert ort.InferenceSession(identity()).get_inputs()[0].shape == []


@pytest.mark.parametrize(
    ("onnx_type", "given", "expected"),
    [
        ("float", [[1, 2.5]], np.float32([[1, 2.5]])),
        ("float", [np.ones(2)], np.float32([[1, 1]])),
        ("float", [], np.float32([])),
        ("float", np.ma.array(X), X),
        ("float", ort.OrtValue.ortvalue_from_numpy(X), X),
        ("float16", [1.5], np.float16([1.5])),
        ("int32", [1.5, -2], np.int32([1, -2])),
        ("bool", [0, 2], np.array([False, True])),
        ("string", [["é", 1]], np.array([["é", "1"]], object)),
        # ONNX Runtime refuses these.
        ("float", 2, np.array(2, np.float32)),
        ("uint8", (1, 2), np.uint8([1, 2])),
        ("string", "a", np.array("a", object)),
    ],
)
def test_a_value_takes_the_type_of_its_input(onnx_type, given, expected):
    assert_same(ort.InferenceSession(identity(onnx_type)).run(None, {"x": given})[0], expected)


def test_a_list_for_a_sequence_stays_one():
    session = ort.InferenceSession(
        model("g (seq(float[N]) x) => (seq(float[N]) y) { y = Identity(x) }")
    )
    (value,) = session.run_with_ort_values(None, {"x": [X, X[:1]]})
    assert (value.data_type(), value.element_type()) == ("seq(tensor(float))", 1)
    assert value.is_tensor_sequence()
    with pytest.raises(RuntimeError, match="expected a tensor"):
        value.numpy()
    (items,) = session.run(None, {"x": value})
    assert [item.tolist() for item in items] == [[1, -2, 3], [1]]


def test_an_optional_input_may_be_left_out():
    session = ort.InferenceSession(
        model("g (optional(float[N]) x) => (bool y) { y = OptionalHasElement(x) }")
    )
    feeds = [{}, {"x": None}, {"x": [1, 2]}]
    assert [session.run(None, feed)[0] for feed in feeds] == [False, False, True]


@pytest.mark.parametrize(
    ("names", "feed", "error", "message"),
    [
        (None, {}, ValueError, r"Required inputs \(\['x'\]\) are missing"),
        (None, {"q": X}, ValueError, "Required inputs"),
        (None, {"x": X, "q": X}, errors.InvalidArgument, "no input named 'q'"),
        (None, {"x": np.ones(3)}, errors.InvalidArgument, "2 : INVALID_ARGUMENT : .*float64"),
        (None, {"x": X[None]}, errors.InvalidArgument, "the input 'x'"),
        (None, {"x": [[1], [2, 3]]}, RuntimeError, "'x' cannot become a tensor"),
        (None, {"x": X.astype(np.complex64)}, RuntimeError, "complex64"),
        (["q"], {"x": X}, errors.InvalidArgument, "no output named 'q'"),
        ("y", {"x": X}, TypeError, "expected a list"),
    ],
)
def test_refuses_a_bad_call(names, feed, error, message):
    with pytest.raises(error, match=message) as raised:
        ort.InferenceSession(TWO_OUTPUTS).run(names, feed)
    assert raised.type is error


@pytest.mark.parametrize(
    ("op", "error"), [("Reshape", errors.Fail), ("Gather", errors.InvalidArgument)]
)
def test_a_node_that_fails_is_caught_as_in_onnx_runtime(op, error):
    session = ort.InferenceSession(
        model(f"g (float[N] x, int64[1] i) => (float[M] y) {{ y = {op}(x, i) }}")
    )
    with pytest.raises(error, match=f"1 : FAIL : .*{op}"):
        session.run(None, {"x": X, "i": [7]})


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("no such.onnx", errors.NoSuchFile),
        (b"", errors.InvalidArgument),
        (b"junk", errors.InvalidProtobuf),
        (b"version https://git-lfs.github.com/spec/v1\n", errors.InvalidProtobuf),
        (DIGITS.parent, errors.InvalidProtobuf),
        (model("g (float[2] x) => (float[2] y) { y = Relu<a = 1>(x) }"), errors.InvalidGraph),
        (model("g (float[2] x) => (float[2] y) { y = Relu(z) }"), errors.InvalidArgument),
        (model("g (float[2] x) => (float[2] y) { y = Transpose<perm = [5]>(x) }"), errors.Fail),
        (model("g (float[2] x) => (float[2] y) { y = Unheard(x) }"), errors.InvalidGraph),
        (3, TypeError),
    ],
    ids=range(10),
)
def test_refuses_a_bad_model(source, error):
    with pytest.raises(error):
        ort.InferenceSession(source)


def test_other_providers_fall_back_to_the_cpu():
    providers = [("CUDAExecutionProvider", {"device_id": 0}), "CPUExecutionProvider"]
    with pytest.warns(UserWarning, match="'CUDAExecutionProvider' is not available"):
        session = ort.InferenceSession(TWO_OUTPUTS, providers=providers)
    assert session.get_providers() == ort.get_available_providers() == ["CPUExecutionProvider"]
    with pytest.raises(ValueError, match="a provider is 3"):
        session.set_providers([3])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (options(), {}),
        (options(intra_op_num_threads=-1, enable_cpu_mem_arena=False), {}),
        (options({"session.intra_op.allow_spinning": "0", "ep.context_enable": "0"}), {}),
        (options(intra_op_num_threads=np.int64(2), inter_op_num_threads=3), {"threads": 2}),
        (options(intra_op_num_threads=2, use_per_session_threads=False), {}),
        (options(intra_op_num_threads=2, use_deterministic_compute=True), {"threads": 1}),
        (
            options(inter_op_num_threads=3, execution_mode=ort.ExecutionMode.ORT_PARALLEL),
            {"inter_op": 3},
        ),
        (options({"session.set_denormal_as_zero": "1"}), {"flush_denormals": True}),
    ],
)
def test_options_map_to_ours(given, expected):
    ours = ort.InferenceSession(TWO_OUTPUTS, given)._session
    assert ours._options == sluice.Session(TWO_OUTPUTS, **expected)._options


@pytest.mark.parametrize(
    ("given", "name"),
    [
        (options(optimized_model_filepath="saved.onnx"), "optimized_model_filepath"),
        (options({"session.load_model_format": "ORT"}), "session.load_model_format"),
        (options({"session.intra_op_thread_affinities": "1;2"}), "session.intra_op_thread"),
    ],
)
def test_an_option_that_we_cannot_honour_is_an_error(given, name):
    with pytest.raises(errors.NotImplemented, match=f"cannot honour {name}"):
        ort.InferenceSession(TWO_OUTPUTS, given)


def test_options_are_checked_where_they_are_set():
    with pytest.raises(AttributeError):
        options(intra_op_threads=1)
    with pytest.raises(TypeError, match="intra_op_num_threads is '1'"):
        options(intra_op_num_threads="1")
    with pytest.raises(TypeError, match="GraphOptimizationLevel"):
        options(graph_optimization_level=1)
    with pytest.raises(RuntimeError, match="key: absent"):
        options().get_session_config_entry("absent")
    with pytest.raises(errors.NotImplemented, match=r"ops\.so"):
        options().register_custom_ops_library("ops.so")


def test_a_session_keeps_the_options_that_it_began_with():
    given = options({"key": "old"}, logid="old")
    kept = ort.InferenceSession(TWO_OUTPUTS, given).get_session_options()
    given.logid = "new"
    given.add_session_config_entry("key", "new")
    assert (kept.logid, kept.get_session_config_entry("key")) == ("old", "old")


def test_overrides_a_free_dimension():
    given = options()
    given.add_free_dimension_override_by_name("N", 3)
    session = ort.InferenceSession(TWO_OUTPUTS, given)
    assert session.get_inputs()[0].shape == session.get_outputs()[0].shape == [3]
    assert_same(session.run(["z"], {"x": X})[0], -X)
    with pytest.raises(errors.InvalidArgument, match="overriding size, 3"):
        session.run(None, {"x": [1]})


def test_replaces_an_initializer():
    given = options()
    given.add_initializer("w", ort.OrtValue.ortvalue_from_numpy(np.float32([5, 6])))
    assert ort.InferenceSession(WEIGHTED, given).run(None, {"x": [1, 2]})[0].tolist() == [5, 12]
    with pytest.raises(errors.NotImplemented, match=r"add_initializer\('w'\)"):
        ort.InferenceSession(TWO_OUTPUTS, given)


def test_terminate_ends_a_run_from_another_thread():
    session, run_options = ort.InferenceSession(ENDLESS), ort.RunOptions()
    timer = threading.Timer(0.05, setattr, (run_options, "terminate", True))
    timer.start()
    with pytest.raises(errors.Fail, match="terminate flag"):
        session.run(None, {"x": [1]}, run_options)
    timer.join()


def test_terminate_bars_runs_until_it_is_cleared():
    session, run_options = ort.InferenceSession(TWO_OUTPUTS), ort.RunOptions()
    session.run(None, {"x": X}, run_options)
    run_options.terminate = True
    with pytest.raises(errors.Fail, match="terminate flag"):
        session.run(None, {"x": X}, run_options)
    run_options.terminate = False
    assert_same(session.run(["z"], {"x": X}, run_options)[0], -X)


def test_a_run_can_give_its_memory_back():
    session, run_options = ort.InferenceSession(DIGITS), ort.RunOptions()
    session.run(None, {"image": SEVEN}, run_options)
    assert session._session.cache_stats().workspace_bytes > 0
    run_options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    session.run(None, {"image": SEVEN}, run_options)
    assert session._session.cache_stats().workspace_bytes == 0


def test_run_async_reports_to_its_callback():
    session, reports = ort.InferenceSession(TWO_OUTPUTS), queue.Queue()
    session.run_async(["z"], {"x": X}, lambda *report: reports.put(report), "mine")
    (z,), user_data, error = reports.get(timeout=60)
    assert (z.tolist(), user_data, error) == ([-1, 2, -3], "mine", "")
    session.run_async(["z"], {"x": X[None]}, lambda *report: reports.put(report), None)
    outputs, _, error = reports.get(timeout=60)
    assert outputs == []
    assert "the input 'x'" in error


def test_profiles_every_run(tmp_path):
    given = options(enable_profiling=True, profile_file_prefix=str(tmp_path / "trace"))
    session = ort.InferenceSession(TWO_OUTPUTS, given)
    with ThreadPoolExecutor(2) as pool:
        for (z,) in pool.map(lambda x: session.run(["z"], {"x": x}), [X, X]):
            assert_same(z, -X)
    path = session.end_profiling()
    assert [path] == [str(file) for file in tmp_path.glob("trace_*.json")]
    with open(path) as file:
        events = json.load(file)
    runs = [event for event in events if event["name"] == "model_run"]
    nodes = [event for event in events if event["cat"] == "Node"]
    assert sorted(node["args"]["op_name"] for node in nodes) == ["Neg", "Neg", "Relu", "Relu"]
    for node in nodes:  # Each figure is rounded to a microsecond.
        assert any(run["ts"] <= node["ts"] <= run["ts"] + run["dur"] + 1 for run in runs)
    assert session.end_profiling() == ""


def test_an_ort_value_shares_its_array():
    array = np.zeros((2, 3), np.int32)
    value = ort.OrtValue.ortvalue_from_numpy(array)
    assert (value.shape(), value.data_type(), value.element_type()) == ([2, 3], "tensor(int32)", 6)
    assert (value.data_ptr(), value.tensor_size_in_bytes()) == (array.ctypes.data, 24)
    value.update_inplace(np.full(6, 7, np.int32))
    assert (array == 7).all()
    assert np.shares_memory(np.from_dlpack(value), array)
    assert ort.OrtValue.from_dlpack(array).data_ptr() == array.ctypes.data
    assert ort.OrtValue.ortvalue_from_numpy(array.T).numpy().flags.c_contiguous
    bits = ort.OrtValue.ortvalue_from_numpy_with_onnx_type(X, onnx.TensorProto.UINT32)
    assert_same(np.asarray(bits), X.view(np.uint32))


@pytest.mark.parametrize("number", [*range(1, 8), *range(9, 14), *range(16, 21), 24])
def test_element_types_are_onnxs(number):
    value = ort.OrtValue.ortvalue_from_shape_and_type([2], number)
    assert value.numpy().dtype == onnx.helper.tensor_dtype_to_np_dtype(number)
    assert value.data_type() == f"tensor({onnx.TensorProto.DataType.Name(number).lower()})"
    assert value.element_type() == number


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ort.OrtValue.ortvalue_from_numpy(X, "cuda"), "only 'cpu'"),
        (lambda: ort.OrtValue.ortvalue_from_numpy([1]), "expected a NumPy array"),
        (lambda: ort.OrtValue.ortvalue_from_numpy(np.array(["a"])), "the element type"),
        (lambda: ort.OrtValue.ortvalue_from_numpy_with_onnx_type(X, 7), "as wide as int64"),
        (lambda: ort.OrtValue.ortvalue_from_shape_and_type([-1], np.float32), "negative"),
        (lambda: ort.OrtValue.ortvalue_from_numpy(X).update_inplace(X[:1]), "expected 3"),
    ],
)
def test_refuses_a_bad_ort_value(make, message):
    with pytest.raises(RuntimeError, match=message):
        make()


def test_binds_the_callers_memory():
    session = ort.InferenceSession(TWO_OUTPUTS)
    x, y = X.copy(), np.zeros(3, np.float32)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_output("z")
    binding.bind_output("y", "cpu", 0, onnx.TensorProto.FLOAT, y.shape, y.ctypes.data)
    assert not binding.get_outputs()[0].has_value()
    for _ in range(2):
        x *= -2
        session.run_with_iobinding(binding)
        assert_same(y, np.maximum(x, 0))
        assert_same(binding.get_outputs()[0].numpy(), -x)
    assert binding.get_outputs()[1].data_ptr() == y.ctypes.data
    copied = binding.copy_outputs_to_cpu()[1]
    assert_same(copied, y)
    assert not np.shares_memory(copied, y)


def test_a_bound_output_can_feed_the_next_run():
    session = ort.InferenceSession(WEIGHTED)
    state = ort.OrtValue.ortvalue_from_numpy(np.float32([1, 1]))
    binding = session.io_binding()
    binding.bind_ortvalue_input("x", state)
    binding.bind_ortvalue_output("y", state)
    for _ in range(3):
        session.run_with_iobinding(binding)
    assert state.numpy().tolist() == [1, 8]


def test_refuses_a_bad_binding():
    session = ort.InferenceSession(TWO_OUTPUTS)
    binding = session.io_binding()
    with pytest.raises(RuntimeError, match="no input named 'q'"):
        binding.bind_cpu_input("q", X)
    with pytest.raises(RuntimeError, match="expected an address"):
        binding.bind_input("x", "cpu", 0, np.float32, [3], 0)
    with pytest.raises(RuntimeError, match="no output is bound"):
        session.run_with_iobinding(binding)
    binding.bind_ortvalue_output("y", ort.OrtValue.ortvalue_from_shape_and_type([2], np.float32))
    with pytest.raises(RuntimeError, match="Required inputs"):
        session.run_with_iobinding(binding)
    binding.bind_cpu_input("x", X)
    with pytest.raises(RuntimeError, match=r"Error in execution: .*'y'"):
        session.run_with_iobinding(binding)
    with pytest.raises(ValueError, match="another session"):
        ort.InferenceSession(TWO_OUTPUTS).run_with_iobinding(binding)


def test_install(python):
    script = """if True:
        import importlib.metadata, importlib.util, sluice

        sluice.onnxruntime.install()
        sluice.onnxruntime.install()
        assert importlib.util.find_spec("onnxruntime")
        assert not importlib.util.find_spec("onnxruntime.quantization")

        import onnxruntime
        import onnxruntime.capi.onnxruntime_pybind11_state as state
        from onnxruntime.capi._pybind_state import NoSuchFile

        assert onnxruntime is sluice.onnxruntime
        assert importlib.metadata.version("onnxruntime") == onnxruntime.__version__
        assert state.NoSuchFile is NoSuchFile
        onnxruntime.set_global_thread_pool_sizes(3, 1)
        try:
            onnxruntime.InferenceSession("absent.onnx")
        except NoSuchFile:
            print(sluice.info().budget)
    """
    assert python("-c", script).stdout == "3\n"


def test_install_comes_too_late(python, tmp_path):
    (tmp_path / "onnxruntime.py").touch()
    program = tmp_path / "program.py"
    program.write_text("import onnxruntime, sluice.onnxruntime; sluice.onnxruntime.install()")
    assert f"already imported, from {tmp_path}" in python(program, status=1).stderr
