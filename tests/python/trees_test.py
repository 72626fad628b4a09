"""The tree ensembles of ai.onnx.ml."""

import itertools
import operator

import numpy as np
import pytest
from classical_nodes import (
    INF,
    NAN,
    SIDES,
    assert_same,
    floats,
    load,
    run,
    stump,
)
from numpy.testing import assert_allclose

TESTS = {
    "BRANCH_LEQ": operator.le,
    "BRANCH_LT": operator.lt,
    "BRANCH_GTE": operator.ge,
    "BRANCH_GT": operator.gt,
    "BRANCH_EQ": operator.eq,
    "BRANCH_NEQ": operator.ne,
}
# Features and thresholds are both drawn from these, so they often meet.
VALUES = [-INF, -2.5, -1.0, -0.0, 0.0, 2.0**-126, 1.0, 1 + 2.0**-23, 3.0, INF, NAN]


class RandomTrees:
    """Lopsided trees with every test, whose nodes have scattered ids and may have two parents."""

    def __init__(self, random, count, targets, most_weights, dtype):
        self.targets, self.dtype = targets, dtype
        self.trees = []
        for _ in range(count):
            ids = random.permutation(99)[: random.integers(1, 24)].tolist()
            nodes = {}
            for place, node in enumerate(ids):
                later = ids[place + 1 : place + 5]
                if later and random.random() < 0.75:
                    nodes[node] = (
                        str(random.choice(list(TESTS))),
                        int(random.integers(4)),
                        float(random.choice(VALUES)),
                        int(random.integers(2)),
                        *random.choice(later, 2).tolist(),
                    )
                else:
                    size = random.integers(most_weights + 1)
                    values = random.standard_normal(size).astype(dtype)
                    nodes[node] = list(
                        zip(random.integers(targets, size=size), values, strict=True)
                    )
            self.trees.append(nodes)

    def attributes(self, prefix):
        nodes, weights = [], []
        for tree, by_id in enumerate(self.trees):
            for name, node in by_id.items():
                is_leaf = isinstance(node, list)
                nodes.append((tree, name, *(("LEAF", 0, 0.0, 0, 0, 0) if is_leaf else node)))
                if is_leaf:
                    weights += [(tree, name, int(target), value) for target, value in node]
        names = ["treeids", "nodeids", "modes", "featureids", "values", "missing_value_tracks_true"]
        names = [f"nodes_{name}" for name in [*names, "truenodeids", "falsenodeids"]]
        names += [f"{prefix}_{name}" for name in ["treeids", "nodeids", "ids", "weights"]]
        columns = [*zip(*nodes, strict=True), *zip(*weights, strict=True)]
        lists = dict(zip(names, map(list, columns), strict=True))
        if self.dtype == np.float64:
            for name in "nodes_values", f"{prefix}_weights":
                lists[f"{name}_as_tensor"] = np.array(lists.pop(name))
        return lists

    def weights(self, row):
        """For each target, in the order of the trees."""
        found = [[] for _ in range(self.targets)]
        for nodes in self.trees:
            node = next(iter(nodes.values()))
            while not isinstance(node, list):
                mode, feature, threshold, missing, yes, no = node
                x = float(row[feature])
                node = nodes[yes if TESTS[mode](x, threshold) or (missing and np.isnan(x)) else no]
            for target, value in node:
                found[target].append(value)
        return found


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
@pytest.mark.parametrize(("targets", "most_weights"), [(1, 1), (3, 1), (3, 4)])
def test_random_trees_give_the_bits_of_a_plain_walk(dtype, aggregate, targets, most_weights):
    random = np.random.default_rng(list(f"{dtype}{aggregate}{targets}{most_weights}".encode()))
    trees = RandomTrees(random, 21, targets, most_weights, dtype)
    x = random.choice(VALUES, (53, 4)).astype(dtype)
    if dtype == np.float64:
        x[::3] *= 1 + 2.0**-40  # Lost in float32.
    base = floats(random.standard_normal(targets))
    combine = {
        "SUM": lambda found: sum(found, dtype(0)),
        "AVERAGE": lambda found: sum(found, dtype(0)) / dtype(21),
        "MIN": lambda found: min(found, default=dtype(0)),
        "MAX": lambda found: max(found, default=dtype(0)),
    }[aggregate]
    expected = floats(np.array([list(map(combine, trees.weights(row))) for row in x]) + base)
    session = load(
        "TreeEnsembleRegressor",
        dtype,
        n_targets=targets,
        aggregate_function=aggregate,
        base_values=base.tolist(),
        **trees.attributes("target"),
    )
    kernels = set()
    for rows in 1, 15, 16, 53:
        assert_same(session.run(None, {"x0": x[:rows]})[0], expected[:rows])
        kernels.add(session.explain({"x0": x[:rows]})[0].kernel)
    assert kernels == {"trees, several at once", "trees, several rows at once"}
    assert session.run(None, {"x0": x[:0]})[0].shape == (0, targets)


def test_trees_give_the_same_for_any_batch_and_threads():
    random = np.random.default_rng(0)
    attributes = RandomTrees(random, 1500, 3, 1, np.float32).attributes("class")
    attributes |= {"classlabels_int64s": [4, 5, 6], "post_transform": "SOFTMAX"}
    x = floats(random.choice(VALUES, (2501, 4)))
    one, two = (load("TreeEnsembleClassifier", x.dtype, threads=n, **attributes) for n in (1, 2))
    expected = one.run(None, {"x0": x})
    assert len(set(expected[0])) > 1
    for rows in slice(None), slice(2490, None), slice(1100, 1101), slice(1000, 1100):
        for actual, whole in zip(two.run(None, {"x0": x[rows]}), expected, strict=True):
            assert_same(actual, whole[rows])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_tree_ensemble_finds_members_of_sets(dtype):
    random = np.random.default_rng(0)
    sets = [random.choice(20, size).tolist() for size in (0, 1, 2, 3, 8, 15)]
    trees = list(range(len(sets)))
    x = np.array([*np.arange(-1, 21, 0.5), NAN], dtype)[:, None]
    y = run(
        "TreeEnsemble",
        x,
        n_targets=len(sets),
        tree_roots=trees,
        nodes_modes=np.full(len(sets), 6, np.uint8),
        nodes_featureids=[0] * len(sets),
        nodes_splits=np.zeros(len(sets), dtype),
        nodes_missing_value_tracks_true=[tree % 2 for tree in trees],
        nodes_trueleafs=[1] * len(sets),
        nodes_falseleafs=[1] * len(sets),
        nodes_truenodeids=trees,
        nodes_falsenodeids=[len(sets)] * len(sets),
        leaf_targetids=[*trees, 0],
        leaf_weights=np.array([1] * len(sets) + [0], dtype),
        membership_values=np.array([value for each in sets for value in [*each, NAN]], dtype),
    )
    expected = [np.isin(x, sets[tree]) | (np.isnan(x) & (tree % 2 == 1)) for tree in trees]
    assert_same(y, np.hstack(expected).astype(dtype))


@pytest.mark.parametrize("second_way_in", [False, True])
def test_a_chain_of_equalities_is_a_set(second_way_in):
    trees = RandomTrees(np.random.default_rng(0), 0, 1, 1, np.float32)
    members = [3.0, -1.0, 0.0, 3.0, INF]
    chain = {i: ("BRANCH_EQ", 0, x, int(i == 3), 6, i + 1) for i, x in enumerate(members)}
    root = ("BRANCH_LT", 1, 0.0, 0, 0, 2 if second_way_in else 7)
    last = ("BRANCH_EQ", 1, 1.0, 0, 6, 7)  # Of another feature.
    trees.trees = [{9: root, **chain, 5: last, 6: [(0, 1.0)], 7: [(0, 2.0)]}]
    x = floats(list(itertools.product(VALUES, [-1, 1])))
    y = run("TreeEnsembleRegressor", x, n_targets=1, **trees.attributes("target"))
    assert y.tolist() == [trees.weights(row)[0] for row in x]


def test_a_deep_tree_whose_nodes_share_their_children_loads():
    depth = 100_000
    below = list(range(1, depth + 1))
    y = run(
        "TreeEnsembleRegressor",
        floats([[1]]),
        n_targets=1,
        nodes_treeids=[0] * (depth + 1),
        nodes_nodeids=[0, *below],
        nodes_featureids=[0] * (depth + 1),
        nodes_values=[0.0] * (depth + 1),
        nodes_modes=["BRANCH_LEQ"] * depth + ["LEAF"],
        nodes_truenodeids=[*below, 0],
        nodes_falsenodeids=[*below, 0],
        target_treeids=[0],
        target_nodeids=[depth],
        target_ids=[0],
        target_weights=[7.0],
    )
    assert y == 7


# The results are ONNX Runtime's.
@pytest.mark.parametrize(
    ("classes", "weights", "base", "transform", "labels", "scores"),
    [
        ([0, 0], [0.5, 0.7], None, "NONE", [5, 7], [0.5, 0.5, 0.3, 0.7]),
        ([0, 0], [0.2, 0.7], None, "LOGISTIC", [5, 7], [0.45, 0.55, 0.332, 0.668]),
        ([0, 0], [0.2, 0.7], [0.05], "SOFTMAX", [5, 7], [0.75, 0.25, 0.25, 0.75]),
        ([0, 0], [-0.2, 0.3], None, "NONE", [5, 7], [0.2, -0.2, -0.3, 0.3]),
        ([0, 0], [-0.2, 0.3], [0.05], "LOGISTIC", [5, 7], [0.537, 0.463, 0.413, 0.587]),
        ([0, 0], [0.2, 0.7], [0.01, 0.04], "NONE", [5, 7], [0.21, 0, 0.71, 0]),
        ([1, 1], [0.2, 0.7], [0.05], "SOFTMAX", [5, 7], [0.45, 0.55, 0.332, 0.668]),
        ([0, 1] * 2, [0.8, -0.2, 0.3, 0.1], [0.05], "NONE", [0, 1], [0.85, -0.2, 0.35, 0.1]),
        ([0, 1] * 2, [0.8, 0.2, 0.3, 0.7], [0.0, 0.04], "NONE", [1, 1], [-0.84, 0.84, -0.34, 0.34]),
    ],
)
def test_trees_of_two_classes(classes, weights, base, transform, labels, scores):
    attributes = stump(classes, weights, base_values=base, post_transform=transform)
    label, y = run("TreeEnsembleClassifier", SIDES, **attributes)
    assert label.tolist() == labels
    assert_allclose(y.ravel(), scores, atol=5e-4)


def test_a_class_that_no_leaf_scored_does_not_win():
    attributes = stump([2, 1], [-0.5, 0.0], classlabels_int64s=None)
    label, y = run("TreeEnsembleClassifier", SIDES, classlabels_strings=list("abc"), **attributes)
    assert label.tolist() == ["c", "b"]
    assert_same(y, floats([[0, 0, -0.5], [0, 0, 0]]))
