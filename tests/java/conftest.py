import os
import subprocess
from pathlib import Path

import onnx
import onnx.parser
import pytest

# The Java tests load these by name.
GRAPHS = {
    "pair": """
        (float[N] a, float[N] b) => (float[N] sum, float[N] product) {
            sum = Add(a, b)
            product = Mul(a, b)
        }""",
    "weighted": """
        (float[1] x, float[1] w) => (float[1] y) <float[1] w = {2}> { y = Mul(x, w) }""",
    # Adds x to itself n times, which takes as long as a test needs.
    "repeat": """
        (int64 n, float[N] x) => (float[N] y) {
            y = Loop(n, "", x) <body = step (int64 i, bool go, float[N] sum)
                                         => (bool again, float[N] next) {
                again = Identity(go)
                next = Add(sum, x)
            }>
        }""",
    # Has a new shape at each step, and so keeps asking oneDNN for kernels.
    "grow": """
        (int64 n, float[N, 16] x, float[16, 16] w) => (float[M, 16] y) {
            y = Loop(n, "", x) <body = step (int64 i, bool go, float[A, 16] rows)
                                         => (bool again, float[B, 16] next) {
                again = Identity(go)
                more = Concat<axis = 0>(rows, w)
                next = MatMul(more, w)
            }>
        }""",
    "columns": """
        (float[2, 3] x, seq(float) given) => (seq(float) columns, seq(float) same) {
            columns = SplitToSequence<axis = 1, keepdims = 0>(x)
            same = Identity(given)
        }""",
    "labels": """
        (map(string, float) counts) => (seq(map(string, float)) scores) {
            row = ai.onnx.ml.DictVectorizer<string_vocabulary = ["b", "a", "c"]>(counts)
            scores = ai.onnx.ml.ZipMap<classlabels_strings = ["B", "A", "C"]>(row)
        }""",
    "optional": """
        (optional(float[1]) x) => (bool present, optional(float[1]) y) {
            present = OptionalHasElement(x)
            y = Identity(x)
        }""",
    "text": """
        (string[N] "in😀") => (string[N] "out😀") {
            end = Constant<value = string {"é😀"}>()
            "out😀" = StringConcat("in😀", end)
        }""",
}


def save(folder, name, graph):
    header = '<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3]> g '
    onnx.save(onnx.parser.parse_model(header + graph), folder / f"{name}.onnx")


def save_identity(folder, name, number):
    """Of any shape. Beside `y` it gives the runtime's own reading of the numbers."""
    nodes = [onnx.helper.make_node("Identity", ["x"], ["y"])]
    values = [onnx.helper.make_tensor_value_info(each, number, None) for each in "xy"]
    if name != "STRING":
        nodes.append(onnx.helper.make_node("Cast", ["x"], ["wide"], to=onnx.TensorProto.FLOAT))
        values.append(onnx.helper.make_tensor_value_info("wide", onnx.TensorProto.FLOAT, None))
    graph = onnx.helper.make_graph(nodes, name, values[:1], values[1:])
    onnx.save(onnx.helper.make_model(graph), folder / f"{name}.onnx")


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, graph in GRAPHS.items():
        save(folder, name, graph)
    save(folder, "with a space, é and 😀", GRAPHS["pair"])
    for name, number in onnx.TensorProto.DataType.items():
        save_identity(folder, name, number)
    for name in ["digits.onnx", "seven.npy"]:
        (folder / name).symlink_to(Path("examples/digits", name).absolute())
    return folder


@pytest.fixture(scope="session")
def jar():
    return Path(os.environ["JAR"]).absolute()


@pytest.fixture
def java(models, jar, tmp_path):
    """Runs a class among the models, and gives its output. It may leave no file or warning."""
    program = Path(os.environ.get("JAVA", os.environ["PINNED_JAVA"])).absolute()
    classes = [Path(folder, "java/classes").absolute() for folder in ["tests", "examples"]]
    flags = [
        *("-Xcheck:jni", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"),
        *("-XX:+IgnoreUnrecognizedVMOptions", "--enable-native-access=ALL-UNNAMED"),
        *(f"-Djava.io.tmpdir={tmp_path}", "-cp", ":".join(map(str, [jar, *classes]))),
    ]

    def run(*arguments, status=0):
        # glibc then spoils freed memory, so that a use of it shows.
        environment = {"MALLOC_PERTURB_": "165"}
        command = [program, *flags, *arguments]
        result = subprocess.run(
            command, cwd=models, env=environment, capture_output=True, text=True, timeout=240
        )
        assert (result.returncode, result.stderr) == (status, ""), result.stdout + result.stderr
        assert "warning" not in result.stdout.lower()
        assert not list(tmp_path.iterdir())
        return result.stdout

    return run
