"""Compares converted scikit-learn, LightGBM and XGBoost models with ONNX Runtime.

usage: bench/python bench/check_classical.py [WORD]    (only the models with that in their names)

Labels must be equal. Other outputs may differ by TOLERANCE of the largest. The converters also
write some files that ONNX Runtime refuses; those are listed, and not compared.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnxruntime
from classical_models import convert
from harness import build_python_package
from lightgbm import LGBMClassifier, LGBMRegressor
from skl2onnx.common import data_types
from sklearn import (
    calibration,
    cluster,
    compose,
    decomposition,
    discriminant_analysis,
    ensemble,
    feature_extraction,
    feature_selection,
    impute,
    linear_model,
    mixture,
    multiclass,
    multioutput,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.feature_extraction import text
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier, XGBRegressor, XGBRFClassifier

TOLERANCE = 1e-4
FITTED = 200  # Rows. The models then run on these and as many more.

random = np.random.default_rng(0)
X64, FOUR = make_classification(2 * FITTED, 8, n_informative=5, n_classes=4, random_state=0)
X = X64.astype(np.float32)
HOLED = np.where(random.random(X.shape) < 0.15, np.float32("nan"), X)
COUNTS = np.abs(2 * X).astype(np.int64)
COLOURS = np.array(["red", "green", "blue", "grün", "none"], object)[np.minimum(COUNTS[:, :3], 4)]
NUMBER = X64[:, 0] * X64[:, 1] + X64[:, 2]
LABELS = {
    "2 classes": 3 + 4 * (FOUR % 2),
    "4 classes": FOUR,
    "2 names": np.array(["no", "yes"])[FOUR % 2],
    "4 names": np.array(list("abcd"))[FOUR],
}


@dataclass
class Case:
    about: str
    model: Any
    x: Any
    y: Any = None
    types: Any = None
    zipmap: bool = True
    fit_options: dict[str, Any] | None = None

    @property
    def name(self) -> str:
        return f"{' '.join(repr(self.model).split())[:90]}, {self.about}"


def trees_for_missing_values(kind: str) -> list[Any]:
    """`kind` is Classifier or Regressor."""
    return [
        getattr(tree, f"DecisionTree{kind}")(),
        getattr(ensemble, f"RandomForest{kind}")(30),  # An even number, for ties.
        getattr(ensemble, f"ExtraTrees{kind}")(10, max_depth=5),
        getattr(ensemble, f"HistGradientBoosting{kind}")(max_iter=10),
    ]


def classifiers() -> Iterator[Case]:
    logistic = linear_model.LogisticRegression()
    small_tree = tree.DecisionTreeClassifier(max_depth=3)
    members = [("a", logistic), ("b", small_tree)]
    models = [
        *trees_for_missing_values("Classifier"),
        ensemble.GradientBoostingClassifier(n_estimators=10),
        ensemble.AdaBoostClassifier(n_estimators=5),
        ensemble.BaggingClassifier(n_estimators=3),
        ensemble.VotingClassifier(members, voting="soft", flatten_transform=False),
        ensemble.StackingClassifier(members, cv=2),
        logistic,
        linear_model.RidgeClassifier(),
        linear_model.SGDClassifier(),
        linear_model.SGDClassifier("log_loss"),
        svm.LinearSVC(),
        *(svm.SVC(kernel=kernel) for kernel in ["linear", "poly", "rbf", "sigmoid"]),
        svm.SVC(probability=True),
        svm.NuSVC(kernel="poly", probability=True),
        calibration.CalibratedClassifierCV(logistic, cv=2),
        multiclass.OneVsRestClassifier(logistic),
        multiclass.OneVsOneClassifier(svm.LinearSVC()),
        discriminant_analysis.LinearDiscriminantAnalysis(),
        naive_bayes.GaussianNB(),
        naive_bayes.BernoulliNB(),
        neighbors.KNeighborsClassifier(),
        neural_network.MLPClassifier(8, max_iter=20),
    ]
    for about, y in LABELS.items():
        yield from (Case(about, model, X, y) for model in models)
        yield Case(about, LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1), HOLED, y)
    for model in trees_for_missing_values("Classifier"):
        yield Case("missing values", model, HOLED, FOUR)
    for model in small_tree, ensemble.RandomForestClassifier(10), logistic, svm.SVC():
        yield Case("float64", model, X64, FOUR % 2, zipmap=False)
        yield Case("int64", model, COUNTS, FOUR)
    yield Case("one class", small_tree, X, 0 * FOUR)
    bagging: Any = {"boosting_type": "rf", "subsample": 0.5, "subsample_freq": 1, "n_jobs": 1}
    for about, y in ("2 classes", FOUR % 2), ("4 classes", FOUR):
        yield Case(about, XGBClassifier(n_estimators=20, n_jobs=1), HOLED, y)
        yield Case(about, XGBRFClassifier(n_estimators=10, n_jobs=1), HOLED, y)
        yield Case(about, LGBMClassifier(n_estimators=10, verbose=-1, **bagging), X, y)
    softprob = XGBClassifier(n_estimators=5, objective="multi:softprob", num_class=2, n_jobs=1)
    yield Case("a score for each of 2 classes", softprob, X, FOUR % 2)


def regressors() -> Iterator[Case]:
    for model in [
        *trees_for_missing_values("Regressor"),
        LGBMRegressor(n_estimators=20, verbose=-1, n_jobs=1),
        XGBRegressor(n_estimators=20, n_jobs=1),
    ]:
        yield Case("missing values", model, HOLED, NUMBER)
    for model in [
        ensemble.RandomForestRegressor(10),
        ensemble.GradientBoostingRegressor(n_estimators=10),
        ensemble.AdaBoostRegressor(n_estimators=5),
        linear_model.Ridge(),
        linear_model.BayesianRidge(),
        neighbors.KNeighborsRegressor(),
        svm.LinearSVR(),
        *(svm.SVR(kernel=kernel) for kernel in ["linear", "poly", "rbf", "sigmoid"]),
    ]:
        yield from (Case(x.dtype.name, model, x, NUMBER) for x in (X, X64))
    for model in [
        linear_model.LinearRegression(),
        ensemble.RandomForestRegressor(5),
        multioutput.MultiOutputRegressor(svm.SVR()),
    ]:
        yield Case("two targets", model, X, np.c_[NUMBER, FOUR])
    for model in [
        linear_model.PoissonRegressor(),
        LGBMRegressor(objective="poisson", n_estimators=10, verbose=-1, n_jobs=1),
        XGBRegressor(objective="count:poisson", n_estimators=10, n_jobs=1),
    ]:
        yield Case("counts", model, X, FOUR)
    light = LGBMRegressor(n_estimators=10, min_data_per_group=5, cat_smooth=1, verbose=-1, n_jobs=1)
    coded = np.floor(np.abs(3 * HOLED))
    yield Case("categories", light, coded, NUMBER, fit_options={"categorical_feature": [0, 1, 2]})


def transformers() -> Iterator[Case]:
    for model in [
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.RobustScaler(),
        preprocessing.Binarizer(threshold=0.5),
        *(preprocessing.Normalizer(norm) for norm in ["l1", "l2", "max"]),
        preprocessing.KBinsDiscretizer(3, encode="onehot-dense"),
        preprocessing.PolynomialFeatures(),
        preprocessing.PowerTransformer(),
        feature_selection.SelectKBest(k=3),
        decomposition.PCA(3),
        cluster.KMeans(3),
        mixture.GaussianMixture(2, reg_covar=0.1),
        ensemble.IsolationForest(n_estimators=5),
        ensemble.RandomTreesEmbedding(3, max_depth=2, sparse_output=False),
        svm.OneClassSVM(),
    ]:
        yield Case("float32", model, X, FOUR)
    yield Case("missing values", impute.SimpleImputer(), HOLED)
    yield Case("missing values", impute.KNNImputer(), HOLED)
    yield Case("int64", preprocessing.StandardScaler(), COUNTS)


def categories() -> Iterator[Case]:
    one_hot = preprocessing.OneHotEncoder(handle_unknown="ignore")
    ordinal = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    names = [("X", data_types.StringTensorType([None, 3]))]
    for model in [
        one_hot,
        ordinal,
        preprocessing.TargetEncoder(target_type="continuous"),
        make_pipeline(one_hot, linear_model.LogisticRegression()),
        make_pipeline(ordinal, ensemble.RandomForestClassifier(10)),
    ]:
        yield Case("strings", model, COLOURS, FOUR, names)
        yield Case("int64", model, COUNTS, FOUR)
    yield Case("strings", preprocessing.OneHotEncoder(drop="first"), COLOURS, types=names)
    filler = impute.SimpleImputer(missing_values="", strategy="most_frequent")
    yield Case("strings", filler, np.where(COLOURS == "none", "", COLOURS), types=names)
    columns = compose.make_column_transformer(
        (make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler()), [0, 1, 2]),
        (one_hot, [3, 4]),
    )
    mixed = np.c_[HOLED[:, :3], COUNTS[:, 3:5].astype(np.float32)]
    yield Case("columns", make_pipeline(columns, svm.SVC()), mixed, LABELS["4 names"])

    entries = [
        {colour: float(row[i]) for i, colour in enumerate(colours)}
        for row, colours in zip(X, COLOURS, strict=True)
    ]
    entry = data_types.DictionaryType(
        data_types.StringTensorType([1]), data_types.FloatTensorType([1])
    )
    vectorized = make_pipeline(
        feature_extraction.DictVectorizer(sparse=False), linear_model.Ridge()
    )
    yield Case("a dict", vectorized, entries, NUMBER, [("X", entry)])


def texts() -> Iterator[Case]:
    words = "The quick brown Fox, jumps over a lazy dog. and it's 42 times FASTER than naïve cats"
    pool = np.array(words.split())
    documents = np.array([" ".join(random.choice(pool[y:], 8)) for y in FOUR], object)
    types = [("X", data_types.StringTensorType([None]))]
    for model in [
        text.CountVectorizer(),
        text.CountVectorizer(binary=True, lowercase=False),
        text.TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        text.TfidfVectorizer(stop_words=["the", "and"]),
        text.TfidfVectorizer(analyzer="char", ngram_range=(1, 2)),
        make_pipeline(text.TfidfVectorizer(), linear_model.LogisticRegression()),
        make_pipeline(text.CountVectorizer(), naive_bayes.MultinomialNB()),
        make_pipeline(text.TfidfVectorizer(), ensemble.RandomForestClassifier(10)),
    ]:
        yield Case("text", model, documents, LABELS["4 names"], types)


def agree(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, list) and isinstance(theirs[0], dict):
        keys = theirs[0].keys()
        tables = ([[row[key] for key in keys] for row in rows] for rows in (ours, theirs))
        return all(row.keys() == keys for row in ours) and agree(*map(np.array, tables))
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(agree, ours, theirs))
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        return False
    if theirs.dtype.kind != "f":
        return np.array_equal(ours, theirs)
    largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    return np.allclose(ours, theirs, 0, TOLERANCE * largest, equal_nan=True)


def verdict(case: Case) -> str:
    import sluice

    fitted = clone(case.model)
    y = None if case.y is None else case.y[:FITTED]
    fitted.fit(case.x[:FITTED], y, **case.fit_options or {})
    batches = case.x[-5:] if isinstance(case.x, list) else [case.x, case.x[-1:]]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # With more, its sums change their order.
    try:
        model = convert(fitted, case.x, case.zipmap, case.types)
    except Exception:  # The converters raise anything.
        return "not converted"
    try:
        theirs = onnxruntime.InferenceSession(model, options)
        expected = [theirs.run(None, {"X": batch}) for batch in batches]
    except Exception:  # Its exceptions have no other base.
        return "refused by ONNX Runtime"
    try:
        ours = sluice.Session(model)
        actual = [ours.run(None, {"X": batch}) for batch in batches]
    except (ValueError, TypeError, NotImplementedError) as error:
        print(error, file=sys.stderr)
        return "refused"
    return "equal" if agree(actual, expected) else "different"


def main() -> None:
    sys.path.append(str(build_python_package()))
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    verdicts: Counter[str] = Counter()
    for family in classifiers, regressors, transformers, categories, texts:
        for case in family():
            if "".join(sys.argv[1:]) not in case.name:
                continue
            np.random.seed(0)  # For the models that draw as they fit.
            found = verdict(case)
            verdicts[found] += 1
            if found != "equal":
                print(f"{found}: {case.name}", flush=True)
    print(dict(verdicts))
    sys.exit(verdicts["different"] + verdicts["refused"] > 0 or verdicts["equal"] == 0)


if __name__ == "__main__":
    main()
