"""Small models of ai.onnx.ml, for the model fuzzer to start from."""

import onnx
import onnx.parser

HEADER = '<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3]>'
NODES = """
    nodes_treeids = [0, 0, 0, 0, 0, 1], nodes_nodeids = [0, 1, 2, 3, 4, 0],
    nodes_modes = ["BRANCH_LEQ", "BRANCH_EQ", "LEAF", "LEAF", "LEAF", "LEAF"],
    nodes_featureids = [0, 1, 0, 0, 0, 0], nodes_values = [0.5, 2.0, 0.0, 0.0, 0.0, 0.0],
    nodes_truenodeids = [1, 3, 0, 0, 0, 0], nodes_falsenodeids = [2, 4, 0, 0, 0, 0],
    nodes_missing_value_tracks_true = [1, 0, 0, 0, 0, 0]"""
WEIGHTS = """
    {0}_treeids = [0, 0, 0, 1], {0}_nodeids = [2, 3, 4, 0], {0}_ids = {1},
    {0}_weights = [0.5, -1.0, 2.0, 0.25]"""
VECTORS = "kernel_params = [0.5, 1.0, 2.0], support_vectors = [1.0, 2.0, 0.0, 1.0, 3.0, 1.0]"
FEW, MANY = "float[3, 2]", "double[17, 2]"

# The op, the type of its input, and its attributes.
SEEDS = [
    (
        "TreeEnsembleClassifier",
        FEW,
        f"""{NODES}, {WEIGHTS.format("class", [0, 0, 0, 0])}, classlabels_int64s = [0, 1],
            base_values = [0.5], post_transform = "LOGISTIC" """,
    ),
    (
        "TreeEnsembleClassifier",
        MANY,
        f"""{NODES}, {WEIGHTS.format("class", [0, 1, 2, 1])}, post_transform = "SOFTMAX",
            classlabels_strings = ["a", "b", "c"]""",
    ),
    (
        "TreeEnsembleRegressor",
        MANY,
        f"""{NODES}, {WEIGHTS.format("target", [0, 1, 0, 1])}, n_targets = 2,
            aggregate_function = "MAX", base_values_as_tensor = double[2] {{1, 2}}""",
    ),
    (
        "TreeEnsemble",
        FEW,
        """n_targets = 2, tree_roots = [0], nodes_modes = uint8[2] {0, 6},
           nodes_featureids = [0, 1], nodes_splits = float[2] {1, 0},
           nodes_trueleafs = [0, 1], nodes_truenodeids = [1, 0],
           nodes_falseleafs = [1, 1], nodes_falsenodeids = [1, 2],
           leaf_targetids = [0, 1, 1], leaf_weights = float[3] {1, 2, 3},
           membership_values = float[3] {1, 3, nan}, aggregate_function = 0, post_transform = 4""",
    ),
    (
        "LinearClassifier",
        FEW,
        "coefficients = [1.0, 2.0], intercepts = [0.5], classlabels_ints = [0, 1]",
    ),
    (
        "LinearRegressor",
        MANY,
        'coefficients = [1.0, 2.0, 3.0, 4.0], targets = 2, post_transform = "SOFTMAX_ZERO"',
    ),
    (
        "SVMClassifier",
        FEW,
        f"""{VECTORS}, kernel_type = "RBF", vectors_per_class = [1, 1, 1], rho = [0.0, 1.0, 2.0],
            coefficients = [1.0, -1.0, 2.0, 0.5, 1.0, -2.0], classlabels_ints = [0, 1, 2],
            prob_a = [1.0, 2.0, 3.0], prob_b = [0.0, 0.5, 1.0]""",
    ),
    (
        "SVMClassifier",
        FEW,
        "coefficients = [1.0, 2.0, 3.0, 4.0], rho = [0.0], classlabels_ints = [0, 1]",
    ),
    (
        "SVMRegressor",
        FEW,
        f"""{VECTORS}, kernel_type = "POLY", n_supports = 3, coefficients = [1.0, -1.0, 2.0],
            rho = [0.5], one_class = 1""",
    ),
    ("Scaler", FEW, "offset = [1.0, 2.0], scale = [0.5, 2.0]"),
    ("Imputer", FEW, "imputed_value_floats = [1.0, 2.0], replaced_value_float = 0.0"),
    ("Normalizer", FEW, 'norm = "L2"'),
    ("FeatureVectorizer", FEW, "inputdimensions = [3]"),
    ("OneHotEncoder", FEW, "cats_int64s = [0, 1, 2], zeros = 1"),
    ("LabelEncoder", FEW, 'keys_floats = [1.0, 2.0], values_strings = ["a", "b"]'),
    ("CategoryMapper", "int64[3]", 'cats_int64s = [1, 2], cats_strings = ["a", "b"]'),
    ("ZipMap", FEW, 'classlabels_strings = ["a", "b"]'),
]

# The fuzzer feeds only tensors, so the ops that read a map get it from ZipMap.
MAP_READERS = [
    "DictVectorizer<int64_vocabulary = [2, 5]>",
    'CastMap<map_form = "SPARSE", max_map = 3, cast_to = "TO_STRING">',
]


def classical_seeds() -> list[onnx.ModelProto]:
    graphs = []
    for op, x, attributes in SEEDS:
        outputs = "label, y" if op.endswith("Classifier") else "y"
        graphs.append(
            f"g ({x} x) => ({outputs}) {{ {outputs} = ai.onnx.ml.{op}<{attributes}>(x) }}"
        )
    graphs += [
        f"""g ({FEW} x) => (y) <int64 first = {{0}}> {{
                maps = ai.onnx.ml.ZipMap<classlabels_int64s = [2, 0]>(x)
                row = SequenceAt(maps, first)
                y = ai.onnx.ml.{reader}(row)
            }}"""
        for reader in MAP_READERS
    ]
    return [onnx.parser.parse_model(HEADER + graph) for graph in graphs]
