"""Files as people have them, and as they should not."""

import zipfile

import numpy as np
import onnx
import pytest
from models import run, write_model

SCALE = "g (float[3] x) => (float[3] y) { y = Mul(x, w) }"
ONES = np.ones(3, np.float32)
WEIGHTS = np.array([1, 2, 3], np.float32)


def identity(folder, dtype):
    code = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype).newbyteorder("="))
    x, y = (onnx.helper.make_tensor_value_info(name, code, None) for name in "xy")
    graph = onnx.helper.make_graph([onnx.helper.make_node("Identity", ["x"], ["y"])], "g", [x], [y])
    onnx.save(onnx.helper.make_model(graph), folder / "identity.onnx")
    return folder / "identity.onnx"


@pytest.mark.parametrize(
    ("array", "version"),
    [
        (np.arange(6, dtype="f4").reshape(2, 3).T, (1, 0)),
        (np.array(2.5), (2, 0)),
        (np.arange(4, dtype=">i4"), (3, 0)),
        (np.arange(4, dtype=">f2"), (1, 0)),
        (np.array([True, False]), (1, 0)),
        (np.array([2**64 - 1], "u8"), (1, 0)),
        (np.zeros((0, 3), "i1"), (1, 0)),
    ],
)
def test_npy_in_every_form(sluice, tmp_path, array, version):
    with (tmp_path / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version)
    y = run(sluice, identity(tmp_path, array.dtype), "-i", tmp_path / "x.npy")["y"]
    np.testing.assert_array_equal(y, array.astype(array.dtype.newbyteorder("=")), strict=True)


def test_compressed_npz_and_pb(sluice, tmp_path):
    np.savez_compressed(tmp_path / "x.npz", x=WEIGHTS)
    onnx.save_tensor(onnx.numpy_helper.from_array(WEIGHTS), tmp_path / "x.pb")
    for given in [tmp_path / "x.npz", f"x={tmp_path}/x.pb"]:
        assert list(run(sluice, identity(tmp_path, "f4"), "-i", given)["y"]) == [1, 2, 3]


def test_another_width_is_converted_with_a_note_if_it_fits(sluice, tmp_path):
    np.save(tmp_path / "x.npy", np.array([300], "i4"))
    result = sluice("run", identity(tmp_path, "i8"), "-i", tmp_path / "x.npy")
    assert "converted the input 'x' from int32 to int64" in result.stderr
    assert "300 does not fit" in sluice.error(
        "run", identity(tmp_path, "i1"), "-i", tmp_path / "x.npy"
    )


def test_damaged_inputs_are_named(sluice, tmp_path):
    model = identity(tmp_path, "f4")
    np.savez(tmp_path / "x.npz", x=WEIGHTS)
    np.save(tmp_path / "text.npy", np.array(["a"], object))
    archive = (tmp_path / "x.npz").read_bytes()
    for contents, message in [
        (sluice.seven.read_bytes()[:-1], "cut off"),
        (sluice.seven.read_bytes()[:20], "cut off"),
        (archive[:-30], "cut off"),
        (archive.replace(WEIGHTS.tobytes(), ONES.tobytes()), "CRC"),
        ((tmp_path / "text.npy").read_bytes(), "astype(str)"),
        (b"1,2,3\n", "not a .npy"),
    ]:
        (tmp_path / "bad").write_bytes(contents)
        assert message in sluice.error("run", model, "-i", tmp_path / "bad")


def test_what_is_not_a_model_is_named(sluice, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.pt", "w") as checkpoint:
        checkpoint.writestr("archive/data.pkl", "")
    for contents, message in [
        (b"", "it is empty"),
        (sluice.digits.read_bytes()[:5000], "cut off"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html><html>", "HTML page"),
        (b"\x14\0\0\0ORTM", "ORT format (use the .onnx"),
        ((tmp_path / "model.pt").read_bytes(), "PyTorch checkpoint"),
    ]:
        (tmp_path / "bad.onnx").write_bytes(contents)
        assert message in sluice.error("explain", tmp_path / "bad.onnx")
    assert "none.onnx': No such file" in sluice.error("explain", tmp_path / "none.onnx")
    assert "a directory" in sluice.error("explain", tmp_path)


def test_all_unsupported_ops_are_listed_at_once(sluice, tmp_path):
    text = "g (float[1] x) => (float[1] y) { a = Foo(x) b = local.Bar(a) c = Foo(b) y = Baz(c) }"
    assert "Baz, Foo, local.Bar" in sluice.error("explain", write_model(tmp_path / "m.onnx", text))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{ a = Neg(y) y = Neg(a) }", "cycle"),
        ("{ y = Neg(nowhere) }", "'nowhere'"),
        ("{ y = Neg(x) y = Abs(x) }", "'y' is defined twice"),
        ("{ y = Add(x) }", "the input B is missing"),
        ("{ y = Softmax<axis = 1.5>(x) }", "'axis' has the wrong type"),
        ('{ y = local.F(x) } <domain: "local"> F (a) => (b) { b = local.F(a) }', "calls itself"),
    ],
)
def test_a_malformed_graph_is_an_error(sluice, tmp_path, body, message):
    model = write_model(tmp_path / "m.onnx", f"g (float[1] x) => (float[1] y) {body}")
    assert message in sluice.error("explain", model)


def test_unsorted_nodes_functions_and_a_newer_ir(sluice, tmp_path):
    text = """g (float[3] x) => (float[3] y) { y = local.Leak<slope = 0.5>(a) a = Neg(x) }
        <domain: "local", opset_import: ["": 18]>
        Leak <slope> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }"""
    model = onnx.load(write_model(tmp_path / "m.onnx", text))
    model.ir_version = 99
    onnx.save(model, tmp_path / "m.onnx")
    assert list(run(sluice, tmp_path / "m.onnx", x=WEIGHTS)["y"]) == [-0.5, -1, -1.5]


def test_the_highest_of_two_imports_binds(sluice, tmp_path):
    text = "g (float[2, 3, 4] x) => (float[2, 3, 4] y) { y = Softmax<axis = 1>(x) }"
    model = onnx.load(write_model(tmp_path / "m.onnx", text, opset=11))
    model.opset_import.add(domain="", version=13)
    onnx.save(model, tmp_path / "m.onnx")
    y = run(sluice, tmp_path / "m.onnx", x=np.zeros((2, 3, 4), np.float32))["y"]
    np.testing.assert_allclose(y, 1 / 3, rtol=1e-6)


def test_ir_3_lists_a_subgraphs_weights_among_its_inputs(sluice, tmp_path):
    text = """g (int64 n, float[3] x) => (float[3] y) {
        y = Loop(n, "", x) <
            body = step (int64 i, bool go, float[3] a, float[3] w) => (bool on, float[3] b) {
                on = Identity(go)
                b = Mul(a, w)
            }>
    }"""
    model = onnx.load(write_model(tmp_path / "m.onnx", text, opset=8))
    model.ir_version = 3
    model.graph.node[0].attribute[0].g.initializer.append(
        onnx.numpy_helper.from_array(WEIGHTS, "w")
    )
    onnx.save(model, tmp_path / "m.onnx")
    assert list(run(sluice, tmp_path / "m.onnx", n=np.int64(2), x=ONES)["y"]) == [1, 4, 9]


def test_feeding_a_weight_overrides_it(sluice, tmp_path):
    text = "g (float[3] x, float[3] w) => (float[3] y) { v = Neg(w) y = Mul(x, v) }"
    model = write_model(tmp_path / "m.onnx", text, w=WEIGHTS)
    assert list(run(sluice, model, x=ONES)["y"]) == [-1, -2, -3]
    assert list(run(sluice, model, x=ONES, w=ONES)["y"]) == [-1, -1, -1]


def test_data_shorter_than_its_shape_names_the_tensor(sluice, tmp_path):
    model = onnx.load(write_model(tmp_path / "m.onnx", SCALE, w=WEIGHTS))
    model.graph.initializer[0].dims[0] = 2**40
    onnx.save(model, tmp_path / "m.onnx")
    assert "the tensor 'w'" in sluice.error("explain", tmp_path / "m.onnx")


def write_external(path, **entries):
    model = onnx.load(write_model(path, SCALE, w=WEIGHTS))
    weight = model.graph.initializer[0]
    weight.ClearField("raw_data")
    weight.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        weight.external_data.add(key=key, value=str(value))
    path.write_bytes(model.SerializeToString())
    return path


def test_external_weights_behind_symlinks_and_past_2_gb(sluice, tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir()
    snapshot.mkdir()
    with (blobs / "2").open("wb") as sparse:
        sparse.seek(2**32 + 1)
        sparse.write(WEIGHTS.tobytes())
    (snapshot / "m.onnx").symlink_to(
        write_external(blobs / "1", location="w.bin", offset=2**32 + 1)
    )
    (snapshot / "w.bin").symlink_to("../blobs/2")
    assert list(run(sluice, snapshot / "m.onnx", x=ONES)["y"]) == [1, 2, 3]
    sluice("explain", "m.onnx", cwd=snapshot)
    (blobs / "2").unlink()


def test_external_weights_stay_inside_their_folder_and_file(sluice, tmp_path):
    (tmp_path / "w.bin").write_bytes(WEIGHTS.tobytes())
    (tmp_path / "inner").mkdir()
    for path, entries in [
        ("m.onnx", {"location": tmp_path / "w.bin"}),
        ("inner/m.onnx", {"location": "../w.bin"}),
        ("m.onnx", {"location": "w.bin", "offset": 1}),
        ("m.onnx", {"location": "gone.bin"}),
    ]:
        assert "the tensor 'w'" in sluice.error(
            "explain", write_external(tmp_path / path, **entries)
        )
