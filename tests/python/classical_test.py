"""The ops of ai.onnx.ml. bench/check_classical.py compares converted models with ONNX Runtime."""

import itertools

import numpy as np
import pytest
from classical_nodes import (
    INF,
    NAN,
    SIDES,
    assert_same,
    floats,
    load,
    reference,
    run,
    run_on_map,
    strings,
    stump,
)
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        ("NONE", [0.25, 0, 0.5]),
        ("LOGISTIC", 1 / (1 + np.exp([-0.25, 0, -0.5]))),
        ("SOFTMAX", np.exp([0.25, 0, 0.5]) / np.exp([0.25, 0, 0.5]).sum()),
        ("SOFTMAX_ZERO", np.exp([0.25, -INF, 0.5]) / np.exp([0.25, 0.5]).sum()),
        ("PROBIT", [-0.6745, -INF, 0]),
    ],
)
def test_transforms(transform, expected):
    attributes = {"targets": 3, "coefficients": [0.25, 0.0, 0.5], "post_transform": transform}
    assert_allclose(run("LinearRegressor", floats([1]), **attributes), [expected], atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int64])
def test_linear_classifier(dtype):
    random = np.random.default_rng(0)
    x = random.integers(-5, 5, (30, 6)).astype(dtype)
    weights, intercepts = floats(random.standard_normal((3, 6))), [0.5, -1.0, 2.0]
    label, y = run(
        "LinearClassifier",
        x,
        coefficients=weights.ravel().tolist(),
        intercepts=intercepts,
        classlabels_ints=[7, 8, 9],
    )
    expected = x @ weights.T + intercepts
    assert_same(label, 7 + expected.argmax(1))
    assert_allclose(y, expected, atol=1e-5)


def test_linear_classifier_with_one_score():
    attributes = {"coefficients": [0.5], "intercepts": [0.25], "classlabels_strings": ["no", "yes"]}
    label, y = run("LinearClassifier", SIDES, **attributes)
    assert label.tolist() == ["no", "yes"]
    assert_same(y, floats([[1.25, -0.25], [0.25, 0.75]]))


def support_vectors(random, kernel, count):
    return {
        "kernel_type": kernel,
        "kernel_params": [0.25, 0.5, 3.0],
        "support_vectors": random.standard_normal(count * 3).tolist(),
    }


@pytest.mark.parametrize("kernel", ["LINEAR", "POLY", "RBF", "SIGMOID"])
# The reference's probabilities are wrong for more than two classes.
@pytest.mark.parametrize(("classes", "probabilities"), [(2, False), (2, True), (4, False)])
def test_svm_classifier(kernel, classes, probabilities):
    random = np.random.default_rng(classes)
    counts = [3, 1, 4, 2][:classes]
    contests = classes * (classes - 1) // 2
    attributes = support_vectors(random, kernel, sum(counts)) | {
        "vectors_per_class": counts,
        "coefficients": random.standard_normal((classes - 1) * sum(counts)).tolist(),
        "rho": (random.standard_normal(contests) / 4).tolist(),
        "classlabels_ints": list(range(10, 10 + classes)),
    }
    if probabilities:
        attributes |= {name: random.random(contests).tolist() for name in ("prob_a", "prob_b")}
    x = floats(random.standard_normal((20, 3)))
    label, y = run("SVMClassifier", x, **attributes)
    expected_label, expected = reference("SVMClassifier", x, **attributes)
    assert_array_equal(label, expected_label)
    assert_allclose(y, expected, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("wanted", [[0.3, 0.7], [0.1, 0.2, 0.3, 0.4]])
def test_svm_finds_the_probabilities_that_explain_its_contests(wanted):
    classes = len(wanted)
    odds = np.array([a / b for a, b in itertools.combinations(wanted, 2)])
    label, y = run(
        "SVMClassifier",
        floats([0]),
        vectors_per_class=[1] * classes,
        support_vectors=[0.0] * classes,
        coefficients=[0.0] * classes * (classes - 1),
        rho=(np.log(odds) / 2 + 0.125).tolist(),
        prob_a=[-2.0] * len(odds),
        prob_b=[0.25] * len(odds),
        classlabels_ints=list(range(classes)),
    )
    assert label == classes - 1
    assert_allclose(y, [wanted], atol=0.005)  # Where LIBSVM stops.


def test_svm_classifier_without_vectors():
    attributes = {"coefficients": [0.5, -0.25], "rho": [0.25], "classlabels_ints": [5, 7]}
    label, y = run("SVMClassifier", floats([[-1], [1]]), **attributes)
    assert label.tolist() == [7, 7]  # As ONNX Runtime has it.
    assert_same(y, floats([[-0.25, 0.5], [0.75, 0]]))


def test_svm_regressor_keeps_small_distances_between_large_features():
    x = floats([[1e4, 1e4], [1e4 + 0.5, 1e4], [1e4, 1e4 + 2]])
    attributes = {
        "kernel_type": "RBF",
        "kernel_params": [1.0, 0.0, 0.0],
        "n_supports": 1,
        "support_vectors": [1e4, 1e4],
        "coefficients": [2.0],
        "rho": [-1.0],
    }
    expected = 2 * np.exp([[0], [-0.25], [-4]]) - 1
    assert_allclose(run("SVMRegressor", x, **attributes), expected, atol=1e-6)
    assert_array_equal(run("SVMRegressor", x, one_class=1, **attributes), np.sign(expected))


ROWS = floats([[-3, 4], [0, 0], [-1, -2]])


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "expected"),
    [
        ("Scaler", [np.array([[1, 2]])], {"offset": [0.5, 4.0], "scale": [2.0]}, floats([[1, -4]])),
        ("Scaler", [np.array([1e8 + 1])], {"offset": [1e8], "scale": [1.0]}, floats([1])),
        (
            "Imputer",
            [floats([[NAN, 0], [1, NAN]])],
            {"imputed_value_floats": [5.0, 6.0], "replaced_value_float": NAN},
            floats([[5, 0], [1, 6]]),
        ),
        ("Imputer", [floats([0, NAN])], {"imputed_value_floats": [5.0]}, floats([5, NAN])),
        (
            "Imputer",
            [np.int32([[-1, 2]])],
            {"imputed_value_int64s": [9], "replaced_value_int64": -1},
            np.int32([[9, 2]]),
        ),
        ("Normalizer", [ROWS], {}, floats([[-0.75, 1], [0, 0], [1, 2]])),
        ("Normalizer", [ROWS[:2]], {"norm": "L1"}, floats([[-3 / 7, 4 / 7], [0, 0]])),
        ("Normalizer", [np.array([-3, 4])], {"norm": "L2"}, floats([-0.6, 0.8])),
        ("Binarizer", [np.array([-1, 0, 1])], {"threshold": -0.5}, np.array([0, 1, 1])),
        ("ArrayFeatureExtractor", [ROWS, np.array(1)], {}, floats([[4], [0], [-2]])),
        ("ArrayFeatureExtractor", [ROWS[0], np.array([[1], [0]])], {}, floats([[4, -3]])),
        (
            "FeatureVectorizer",
            [np.array([[1, 2, 3]]), floats([4])],
            {"inputdimensions": [2, 2]},
            floats([[1, 2, 4, 0]]),
        ),
        (
            "OneHotEncoder",
            [floats([[2.7, 0], [9, NAN]])],
            {"cats_int64s": [0, 2]},
            floats([[[0, 1], [1, 0]], [[0, 0], [0, 0]]]),
        ),
        (
            "LabelEncoder",
            [floats([1, NAN, -0.0, 5])],
            {"keys_floats": [1.0, 1.0, NAN, 0.0], "values_int64s": [1, 2, 3, 4]},
            np.array([1, 3, 4, -1]),
        ),
        (
            "LabelEncoder",
            [np.int32([7, 8])],
            {
                "keys_tensor": np.int32([8]),
                "values_tensor": np.int16([3]),
                "default_tensor": np.int16([42]),
            },
            np.int16([42, 3]),
        ),
    ],
)
def test_preparing_numbers(op, inputs, attributes, expected):
    assert_same(run(op, *inputs, **attributes), expected)


CATEGORIES = {"cats_strings": ["a", "é"], "cats_int64s": [10, 20]}


@pytest.mark.parametrize(
    ("op", "x", "attributes", "expected"),
    [
        ("OneHotEncoder", strings(["b", ""]), {"cats_strings": ["a", "b"]}, [[0, 1], [0, 0]]),
        ("CategoryMapper", strings(["é", "z"]), CATEGORIES, [20, -1]),
        ("CategoryMapper", np.array([10, 0]), CATEGORIES, ["a", "_Unused"]),
        ("LabelEncoder", strings(["b", "z"]), {"classes_strings": ["a", "b"]}, [1, -1]),
        ("LabelEncoder", np.array([1, 2]), {"classes_strings": ["a", "b"]}, ["b", "_Unused"]),
        (
            "LabelEncoder",
            strings([["a"], ["b"]]),
            {"keys_strings": ["a"], "values_strings": ["x"], "default_string": "?"},
            [["x"], ["?"]],
        ),
    ],
)
def test_encoding_strings(op, x, attributes, expected):
    assert run(op, x, **attributes).tolist() == expected


@pytest.mark.parametrize("labels", [{"classlabels_int64s": [7, 5]}, {"classlabels_strings": "ab"}])
def test_zip_map(labels):
    ((name, keys),) = labels.items()
    expected = [dict(zip(keys, row, strict=True)) for row in ROWS.tolist()]
    assert run("ZipMap", ROWS, **{name: list(keys)}) == expected


def test_dict_vectorizer():
    types = TensorProto.STRING, TensorProto.FLOAT
    y = run_on_map("DictVectorizer", {"c": 2.0, "z": 9.0}, *types, string_vocabulary=list("abc"))
    assert_same(y, floats([[0, 0, 2]]))
    types = TensorProto.INT64, TensorProto.STRING
    y = run_on_map("DictVectorizer", {4: "four"}, *types, int64_vocabulary=[4, 5])
    assert y.tolist() == [["four", ""]]


@pytest.mark.parametrize(
    ("entries", "attributes", "expected"),
    [
        ({9: 1.5, 2: 2.5}, {}, [2.5, 1.5]),
        (
            {9: 1.5, 2: 2.5},
            {"map_form": "SPARSE", "max_map": 4, "cast_to": "TO_INT64"},
            [0, 0, 2, 0],
        ),
        ({0: 1.5}, {"cast_to": "TO_STRING"}, ["1.500000"]),
        ({1: "2.5", 0: "-3"}, {}, [-3, 2.5]),
        ({1: "2.5", 0: str(2**53 + 1)}, {"cast_to": "TO_INT64"}, [2**53 + 1, 2]),
    ],
)
def test_cast_map(entries, attributes, expected):
    value = TensorProto.STRING if isinstance(entries[max(entries)], str) else TensorProto.FLOAT
    y = run_on_map("CastMap", entries, TensorProto.INT64, value, **attributes)
    assert y.tolist() == [expected]


GOOD = {
    "TreeEnsembleClassifier": stump([0, 0], [0.2, 0.7]),
    "TreeEnsemble": {
        "n_targets": 1,
        "tree_roots": [0],
        "nodes_modes": np.uint8([0]),
        "nodes_featureids": [0],
        "nodes_splits": floats([0]),
        "nodes_trueleafs": [1],
        "nodes_falseleafs": [1],
        "nodes_truenodeids": [0],
        "nodes_falsenodeids": [1],
        "leaf_targetids": [0, 0],
        "leaf_weights": floats([1, 2]),
    },
    "LinearClassifier": {
        "coefficients": [1.0, 2.0, 3.0],
        "intercepts": [0.0, 0.0, 0.0],
        "classlabels_ints": [0, 1, 2],
    },
    "SVMClassifier": {
        "vectors_per_class": [1, 1],
        "support_vectors": [1.0, 2.0],
        "coefficients": [1.0, -1.0],
        "kernel_params": [1.0, 0.0, 2.0],
        "rho": [0.0],
        "prob_a": [1.0],
        "prob_b": [0.0],
        "classlabels_ints": [0, 1],
    },
    "SVMRegressor": {
        "n_supports": 1,
        "support_vectors": [1.0],
        "coefficients": [1.0],
        "rho": [0.0],
    },
    "LabelEncoder": {"keys_floats": [1.0], "values_int64s": [2]},
}


def test_tree_ensemble_numbers_its_transforms_as_the_standard_does():
    attributes = GOOD["TreeEnsemble"] | {"n_targets": 2}
    softmax, logistic = (run("TreeEnsemble", SIDES, post_transform=n, **attributes) for n in (1, 2))
    assert_allclose(softmax[0], np.array([np.e, 1]) / (np.e + 1), atol=1e-6)
    assert_allclose(logistic[0], [np.e / (np.e + 1), 0.5], atol=1e-6)


@pytest.mark.parametrize(
    ("op", "change", "message"),
    [
        ("TreeEnsembleClassifier", {"nodes_truenodeids": [0, 0, 0]}, "cycle"),
        ("TreeEnsembleClassifier", {"nodes_modes": ["BRANCH_LT", "LEAF", "BRANCH_LT"]}, "cycle"),
        ("TreeEnsembleClassifier", {"nodes_modes": ["LEAF", "LEAF", "UP"]}, "'UP'"),
        ("TreeEnsembleClassifier", {"nodes_falsenodeids": [3, 0, 0]}, "tree 0 has no such node"),
        ("TreeEnsembleClassifier", {"nodes_falsenodeids": [2**32 + 2, 0, 0]}, "no such node"),
        ("TreeEnsembleClassifier", {"nodes_nodeids": [0, 1, 1]}, "node 1 twice"),
        ("TreeEnsembleClassifier", {"nodes_featureids": [-1, 0, 0]}, "'nodes_featureids' has -1"),
        ("TreeEnsembleClassifier", {"class_ids": [0, 2]}, "'class_ids' has 2"),
        ("TreeEnsembleClassifier", {"class_treeids": [0, 1]}, "tree 1 has no such node"),
        ("TreeEnsembleClassifier", {"base_values": [0.0] * 3}, "'base_values' has 3 values"),
        ("TreeEnsembleClassifier", {"nodes_values_as_tensor": floats([0] * 3)}, "both"),
        ("TreeEnsembleClassifier", {"base_values_as_tensor": strings(["a"])}, "expected numbers"),
        ("TreeEnsembleClassifier", {"classlabels_int64s": None}, "classlabels_int64s"),
        ("TreeEnsembleClassifier", {"post_transform": "SQUARE"}, "'SQUARE'"),
        ("TreeEnsemble", {"nodes_trueleafs": [0]}, "cycle"),
        ("TreeEnsemble", {"nodes_falseleafs": [0]}, "'nodes_falsenodeids' has 1"),
        ("TreeEnsemble", {"nodes_truenodeids": [2]}, "'nodes_truenodeids' has 2"),
        ("TreeEnsemble", {"tree_roots": [1]}, "'tree_roots' has 1"),
        ("TreeEnsemble", {"leaf_targetids": [0, 1]}, "'leaf_targetids' has 1"),
        ("TreeEnsemble", {"n_targets": 2**40}, "'n_targets'"),
        ("TreeEnsemble", {"nodes_modes": np.uint8([7])}, "'nodes_modes' has 7"),
        ("TreeEnsemble", {"nodes_modes": np.uint8([6])}, "too few sets"),
        ("TreeEnsemble", {"membership_values": floats([1, NAN])}, "too many sets"),
        ("TreeEnsemble", {"aggregate_function": 4}, "'aggregate_function' has 4"),
        ("SVMClassifier", {"vectors_per_class": [3, -1]}, "'vectors_per_class' has 3"),
        ("SVMClassifier", {"vectors_per_class": [1, -1]}, "'vectors_per_class' has -1"),
        ("SVMRegressor", {"n_supports": -1}, "'support_vectors'"),
        ("LabelEncoder", {"keys_int64s": [1]}, "2 of the attributes"),
        ("LabelEncoder", {"default_tensor": floats([0])}, "'default_tensor' is float32"),
    ],
)
def test_a_bad_attribute_is_refused_at_load(op, change, message):
    with pytest.raises(ValueError, match=f"node 'it' .*{message}"):
        load(op, np.float32, **GOOD[op] | change)


@pytest.mark.parametrize("op", GOOD)
def test_a_table_of_the_wrong_length_is_refused_at_load(op):
    run(op, SIDES, **GOOD[op])
    # A row of a matrix, and the list of trees, may have any length.
    free = {"tree_roots", "classlabels_int64s"}
    free |= {"support_vectors"} if op == "SVMRegressor" else set()
    for name, table in GOOD[op].items():
        if name in free or isinstance(table, int):
            continue
        longer = [*table, table[0]]
        longer = longer if isinstance(table, list) else np.array(longer)
        with pytest.raises(ValueError, match=r"node 'it' .*(values: expected|holds)"):
            load(op, np.float32, **GOOD[op] | {name: longer})


@pytest.mark.parametrize(
    ("op", "x", "attributes", "message"),
    [
        ("TreeEnsemble", floats([[]]), GOOD["TreeEnsemble"], "a tree reads feature 0"),
        ("LinearClassifier", ROWS, GOOD["LinearClassifier"], "2 features: expected 1"),
        ("SVMClassifier", ROWS, GOOD["SVMClassifier"], "2 features: expected 1"),
        ("Scaler", ROWS, {"scale": [1.0] * 3}, "'scale' has 3 values: expected 2"),
        ("Imputer", ROWS, {"imputed_value_int64s": [1]}, "'imputed_value_floats' has 0"),
        ("FeatureVectorizer", ROWS, {"inputdimensions": [-1]}, "'inputdimensions' has -1"),
        ("OneHotEncoder", np.array([3]), {"cats_int64s": [1], "zeros": 0}, "category 3 is unknown"),
        ("LabelEncoder", np.array([3]), GOOD["LabelEncoder"], "X is int64"),
        ("ZipMap", ROWS, {"classlabels_int64s": [1]}, "2 scores in a row"),
    ],
)
def test_an_input_that_does_not_fit_is_refused(op, x, attributes, message):
    with pytest.raises(ValueError, match=f"node 'it' .*{message}"):
        run(op, x, **attributes)
