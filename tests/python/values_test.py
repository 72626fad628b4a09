"""Strings, sequences, maps and optionals, on their way through a model."""

import gc

import numpy as np
import pytest
import sluice
from onnx import TensorProto, helper, load_from_string
from onnx.reference import ReferenceEvaluator
from samples import identity, model

WORDS = np.array([["b", "", "a\0b"], ["é" * 40, "b", "日本"]], object)


def run(graph, **feeds):
    return sluice.Session(model(graph)).run(None, feeds)


def same(actual, expected):
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(same, actual, expected))
    return actual.shape == expected.shape and actual.tolist() == expected.tolist()


@pytest.mark.parametrize(
    "form",
    [lambda x: x, lambda x: x.tolist(), lambda x: x.astype(str), lambda x: x.T.copy().T],
)
def test_strings_come_back_as_objects(form):
    (y,) = sluice.Session(identity("string")).run(None, {"x": form(WORDS)})
    assert y.dtype == object
    assert same(y, WORDS)


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("y = Transpose(x)", WORDS.T),
        ("y = Concat<axis=1>(x, x)", np.hstack([WORDS, WORDS])),
        ("i = Constant<value_ints=[2, 0]>() y = Gather<axis=1>(x, i)", WORDS[:, [2, 0]]),
        ("r = Constant<value_ints=[2, 1]>() y = Tile(x, r)", np.tile(WORDS, (2, 1))),
        ("y = Trilu(x)", np.where(np.triu(np.ones((2, 3))), WORDS, "")),
        ("y = Unique(x)", np.unique(WORDS)),
        (
            'b = Constant<value_string="b">() e = Equal(x, b) n = Constant<value_string="!">()'
            " y = Where(e, n, x)",
            np.where(WORDS == "b", "!", WORDS),
        ),
        (
            "c = Constant<value=bool[2] {0, 1}>() t = StringConcat(x, x)"
            " u = Compress<axis=0>(t, c) y = Transpose(u)",
            (WORDS + WORDS)[1:].T,
        ),
    ],
)
def test_ops_move_strings_that_outlive_the_session(nodes, expected):
    (y,) = run(f"g (string[2, 3] x) => (string[] y) {{ {nodes} }}", x=WORDS)
    gc.collect()
    assert same(y, expected)


def test_a_loop_carries_and_stacks_the_strings_that_it_makes():
    last, steps = run(
        """g (string[1] x) => (string[1] last, string[3, 1] steps) <int64 n = {3}> {
            last, steps = Loop(n, "", x) <body = b (int64 i, bool go, string[1] s)
                => (bool on, string[1] t, string[1] u) {
                    on = Identity(go)
                    digit = Cast<to=8>(i)
                    t = StringConcat(s, digit)
                    u = Identity(t)
            }>
        }""",
        x=["x" * 30],
    )
    assert steps.ravel().tolist() == ["x" * 30 + digits for digits in ["0", "01", "012"]]
    assert last.tolist() == steps[-1].tolist()


def test_casts_of_strings():
    def cast(x, source, target, code):
        return run(f"g ({source}[] x) => ({target}[] y) {{ y = Cast<to={code}>(x) }}", x=x)[0]

    numbers = np.float32([0.5, -1e20, np.inf, -np.inf, np.nan])
    texts = cast(numbers, "float", "string", 8)
    assert texts.tolist() == ["0.5", "-1e+20", "INF", "-INF", "NaN"]
    np.testing.assert_array_equal(cast(texts, "string", "float", 1), numbers)
    assert cast(np.int64([2**63 - 1]), "int64", "string", 8).tolist() == [str(2**63 - 1)]
    wholes = cast([str(2**63 - 1), "100.5", "-1e3"], "string", "int64", 7)
    assert wholes.tolist() == [2**63 - 1, 100, -1000]
    with pytest.raises(ValueError, match=r"node 'y' .* 'one' is not a number"):
        cast(["one"], "string", "float", 1)
    with pytest.raises(ValueError, match=r"'aé{19}\.\.\.' is not a number"):
        cast(["a" + "é" * 30], "string", "float", 1)
    with pytest.raises(ValueError, match="outside the range of int64"):
        cast(["1e30"], "string", "int64", 7)


@pytest.mark.parametrize(
    "node", ["Add(x, x)", "Relu(x)", "ReduceMax(x)", "MatMul(x, x)", "EyeLike<dtype=8>(n)"]
)
def test_arithmetic_refuses_strings(node):
    with pytest.raises(NotImplementedError, match="string"):
        run(
            f"g (string[] x, float[2, 2] n) => (string[] y) {{ y = {node} }}",
            x=WORDS,
            n=np.eye(2, dtype="f"),
        )


@pytest.mark.parametrize("seed", range(30))
def test_random_edits_of_a_sequence_match_those_of_a_list(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(2, random.integers(0, 7))).astype("f")
    size = int(random.integers(1, 4))
    items = [x[:, start : start + size] for start in range(0, x.shape[1], size)]
    nodes = [f"size = Constant<value_int={size}>() s0 = SplitToSequence<axis=-1>(x, size)"]
    for step in range(6):
        erases = items and random.random() < 0.5
        place = int(random.integers(-len(items), len(items) + (not erases)))
        edit = "SequenceErase(s{0}, p{0})" if erases else "SequenceInsert(s{0}, x, p{0})"
        nodes.append(f"p{step} = Constant<value_int={place}>() s{step + 1} = {edit.format(step)}")
        items.pop(place) if erases else items.insert(place, x)
    nodes.append("n = SequenceLength(s6) s7 = SequenceInsert(s6, x)")
    nodes.append("joined = ConcatFromSequence<axis=1>(s7)")
    graph = f"g (float[] x) => (seq(float[]) s6, int64 n, float[] joined) {{ {' '.join(nodes)} }}"
    sequence, length, joined = run(graph, x=x)
    assert same(sequence, items)
    assert length == len(items)
    assert same(joined, np.hstack([*items, x]))
    assert not any(np.shares_memory(item, x) for item in sequence)


@pytest.mark.parametrize("split", ["<axis=1>(x, two)", "<axis=-1, keepdims=0>(x)", "(x, sizes)"])
def test_parts_at_fixed_places_need_no_sequence(split):
    graph = model(f"""g (float[3, 4] x) => (float[] y)
        <int64 two = {{2}}, int64[3] sizes = {{1, 1, 1}},
         int64 first = {{0}}, int64 last = {{-1}}> {{
            s = SplitToSequence{split}
            a = SequenceAt(s, first)
            b = SequenceAt(s, last)
            y = Mul(a, b)
        }}""")
    feeds = {"x": np.arange(12, dtype="f").reshape(3, 4)}
    session = sluice.Session(graph)
    assert same(session.run(None, feeds), ReferenceEvaluator(graph).run(None, feeds))
    assert [step.op for step in session.explain(feeds) if step.op != "Copy"] == ["Mul"]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("p = Constant<value_int=2>() y = SequenceAt(s, p)", "2 is outside a sequence of 2"),
        ("p = Constant<value_int=-3>() y = SequenceAt(s, p)", "-3 is outside"),
        ("e = SequenceEmpty() y = SequenceErase(e)", "outside a sequence of 0"),
        ("e = SequenceEmpty() y = ConcatFromSequence<axis=0>(e)", "is empty"),
        ("y = ConcatFromSequence<axis=0, new_axis=1>(s)", "cannot be joined"),
        ("i = Constant<value_int=1>() y = SequenceInsert(s, i)", "expected one type"),
        (
            "x = ConcatFromSequence<axis=0>(s) z = Constant<value_ints=[1, 1]>()"
            " y = SplitToSequence(x, z)",
            "add up to 3",
        ),
        ("o = Optional() y = OptionalGetElement(o)", "is empty"),
    ],
)
def test_wrong_uses_name_the_node(nodes, message):
    with pytest.raises(ValueError, match=f"node 'y' .*{message}"):
        run(f"g (seq(float[]) s) => (y) {{ {nodes} }}", s=[np.ones(1, "f"), np.ones(2, "f")])


def test_a_sequence_keeps_an_input_that_a_buffer_replaces():
    nodes = "y = Neg(x) s = SequenceConstruct(x)"
    session = sluice.Session(
        model(f"g (float[1] x) => (float[1] y, seq(float[1]) s) {{ {nodes} }}")
    )
    x = np.ones(1, "f")
    assert session.run(None, {"x": x}, out={"y": x}) == [-1, [1]]


def test_a_buffer_may_be_an_item_of_an_input():
    session = sluice.Session(
        model("""g (float[1] x, seq(float[1]) s) => (float[1] y, int64 n, seq(float[1]) t) {
            y = Neg(x) n = SequenceLength(s) t = Identity(s)
        }""")
    )
    item = np.float32([1])
    assert session.run(None, {"x": np.float32([7]), "s": [item]}, out={"y": item}) == [-7, 1, [1]]


def test_strings_that_decide_a_shape_find_their_plan_by_their_text():
    session = sluice.Session(
        model("""g (float[n] x) => (float[] y, int64[] places) {
            shape = Shape(x) text = Cast<to=8>(shape) places = NonZero(x)
            sizes = Cast<to=7>(text) y = ConstantOfShape(sizes)
        }""")
    )
    misses = []
    for _ in range(2):
        for length in [1, 2, 3, 2, 1]:
            assert session.run(None, {"x": np.ones(length, "f")})[0].shape == (length,)
        misses.append(session.cache_stats().misses)
    assert misses[0] == misses[1]


def test_an_optional_may_be_none_or_left_out():
    session = sluice.Session(
        model("""g (optional(float[1]) a, float[1] b, optional(seq(float[1])) c)
            => (bool has, optional(seq(float[1])) d) {
                has = OptionalHasElement(a)
                d = Identity(c)
            }""")
    )
    one = np.ones(1, "f")
    assert [spec.type for spec in session.get_inputs()] == [
        "optional(tensor(float))",
        "tensor(float)",
        "optional(seq(tensor(float)))",
    ]
    assert session.run(None, {"b": one}) == [False, None]
    assert session.run(None, {"a": None, "b": one, "c": []}) == [False, []]
    assert session.run(None, {"a": one, "b": one, "c": [one]}) == [True, [one]]
    with pytest.raises(ValueError, match="'b' is missing"):
        session.run(None, {"a": one})


def through_identity(value_type):
    graph = helper.make_graph(
        [helper.make_node("Identity", ["x"], ["y"])],
        "g",
        [helper.make_value_info("x", value_type)],
        [helper.make_value_info("y", value_type)],
    )
    return sluice.Session(helper.make_model(graph).SerializeToString())


def test_maps_are_dicts():
    scores = helper.make_map_type_proto(
        TensorProto.STRING, helper.make_tensor_type_proto(TensorProto.FLOAT, [])
    )
    session = through_identity(helper.make_sequence_type_proto(scores))
    assert session.get_outputs()[0].type == "seq(map(string,tensor(float)))"
    rows = [{"a": 0.5, "b": 2}, {"c": 1.0, "d": 0.0}, {}]
    assert session.run(None, {"x": rows}) == [rows]
    for wrong, message in [
        ({"a": 1.0}, "'x' is dict: expected a list"),
        ([[1.0]], r"'x\[0\]' is list: expected a dict"),
        ([{1: 1.0}], r"a key of x\[0\]' is int: expected string"),
        ([{"a": None}], "a value of .* is NoneType: expected float32"),
        ([{"a": "1"}], "a value of .* is str: expected float32"),
    ]:
        with pytest.raises(TypeError, match=message):
            session.run(None, {"x": wrong})


def test_values_of_the_wrong_type_are_named():
    strings = sluice.Session(identity("string"))
    with pytest.raises(ValueError, match=r"'x' is float64\[1\]: expected string"):
        strings.run(None, {"x": np.ones(1)})
    for ragged in [[["a"], []], [np.array(["a"]), np.array(["b", "c"])]]:
        with pytest.raises(ValueError, match="rows of different lengths"):
            strings.run(None, {"x": ragged})
    with pytest.raises(TypeError, match="'x' is set: expected strings"):
        strings.run(None, {"x": {"a"}})
    with pytest.raises(ValueError, match="the output 'y': it has a string that is not UTF-8"):
        strings.run(None, {"x": [b"\xff"]})
    with pytest.raises(NotImplementedError, match="map from int32 to float32"):
        run("g (map(int32, float) x) => (y) { y = Identity(x) }")
    with pytest.raises(ValueError, match=r"is sequence of int64\[1\]: expected sequence of float"):
        run("g (seq(float[]) s) => (y) { y = Identity(s) }", s=[np.int64([1])])


def test_metadata():
    proto = load_from_string(identity())
    proto.producer_name, proto.model_version, proto.doc_string = "maker", 7, "é"
    helper.set_model_props(proto, {"labels": "a\nb"})
    metadata = sluice.Session(proto.SerializeToString()).get_modelmeta()
    assert metadata == sluice.ModelMetadata("maker", "g", "", "", "é", 7, {"labels": "a\nb"})
