"""The ops that read text, against Python's own string functions."""

import re
from collections import Counter

import numpy as np
import pytest
import sluice
from onnx import TensorProto, helper


def run(op, x, outputs=1, **attributes):
    names = [f"y{i}" for i in range(outputs)]
    domain = "com.microsoft" if op == "Tokenizer" else ""
    graph = helper.make_graph(
        [helper.make_node(op, ["x"], names, name="under test", domain=domain, **attributes)],
        "g",
        [helper.make_tensor_value_info("x", TensorProto.STRING, None)],
        [helper.make_empty_tensor_value_info(name) for name in names],
    )
    session = sluice.Session(helper.make_model(graph).SerializeToString())
    results = [y.tolist() for y in session.run(None, {"x": np.array(x, object)})]
    return results if outputs > 1 else results[0]


def texts(seed, alphabet="ab é日,"):
    random = np.random.default_rng(seed)
    return ["".join(random.choice(list(alphabet), random.integers(12))) for _ in range(8)]


def padded(rows, filler):
    return [row + [filler] * (max(map(len, rows)) - len(row)) for row in rows]


def tokenize(x, **attributes):
    return run("Tokenizer", x, **{"mark": 0, "mincharnum": 1, "pad_value": "#"} | attributes)


@pytest.mark.parametrize("seed", range(10))
def test_tokens(seed):
    x = texts(seed)
    least = seed % 3 + 1

    def long_enough(rows):
        return padded([[token for token in row if len(token) >= least] for row in rows], "#")

    words = long_enough(re.findall("[abé]+", text) for text in x)
    assert tokenize(x, tokenexp="[abé]+", mincharnum=least) == words
    assert tokenize([x], tokenexp="[abé]*", mincharnum=least) == [words]
    pieces = long_enough(re.split("[ ,]|日", text) for text in x)
    assert tokenize(x, separators=["[ ,]", "日"], mincharnum=least) == pieces
    marked = padded([["\2", *text, "\3"] for text in x], "#")
    assert tokenize(x, tokenexp=".", mark=1) == tokenize(x, separators=[""], mark=1) == marked


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("delimiter", ["", ",", "a "])
def test_splits(seed, delimiter):
    x = texts(seed)
    most = seed % 4 - 1
    rows = [
        text.split(delimiter, most) if delimiter else text.strip().split(None, most) for text in x
    ]
    results = run("StringSplit", x, outputs=2, delimiter=delimiter, maxsplit=most)
    assert results == [padded(rows, ""), [len(row) for row in rows]]


def test_cases_and_stop_words():
    x = ["ÉTÉ", "Straße", "Ωμέγα", "The"]
    lower = run("StringNormalizer", x, case_change_action="LOWER", stopwords=["tHE", "été"])
    assert lower == ["straße", "ωμέγα"]
    upper = run(
        "StringNormalizer", [x], case_change_action="UPPER", is_case_sensitive=1, stopwords=["the"]
    )
    assert upper == [["ÉTÉ", "STRAßE", "ΩΜΈΓΑ", "THE"]]


def vectorize(x, **attributes):
    usual = {"mode": "TF", "min_gram_length": 1, "max_gram_length": 2, "max_skip_count": 0}
    pool = {"pool_strings": list("abab"), "ngram_counts": [0, 2], "ngram_indexes": [2, 0, 1]}
    return run("TfIdfVectorizer", x, **usual | pool | attributes)


@pytest.mark.parametrize("seed", range(10))
def test_ngrams(seed):
    rows = np.random.default_rng(seed).choice(list("abc"), (3, seed)).tolist()
    skips = [0, 1, 2**62][seed % 3]
    counts = []
    for row in rows:
        steps = range(1, min(skips, seed) + 2)
        seen = Counter(
            row + [a + b for step in steps for a, b in zip(row, row[step:], strict=False)]
        )
        counts.append([seen["b"], seen["ab"], seen["a"]])
    weights, by_column = [0.5, 2.0, 4.0], [2.0, 4.0, 0.5]
    for mode, expected in [
        ("TF", np.array(counts)),
        ("IDF", np.sign(counts) * by_column),
        ("TFIDF", np.array(counts) * by_column),
    ]:
        assert (
            vectorize(rows, mode=mode, weights=weights, max_skip_count=skips) == expected.tolist()
        )


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: tokenize([b"a\xff"], tokenexp="a"), "not UTF-8, from its byte 1"),
        (lambda: tokenize([b"\xe6\x97"], tokenexp="."), "not UTF-8"),
        (lambda: run("StringNormalizer", [b"\xc0\x80"]), "not UTF-8"),
        (lambda: run("StringNormalizer", ["a"], stopwords=[b"\xff"]), "not UTF-8"),
        (lambda: run("RegexFullMatch", [b"\xff"], pattern="."), "not UTF-8"),
        (lambda: run("StringSplit", [b"\xff"], outputs=2), "not UTF-8"),
        (lambda: run("RegexFullMatch", ["a"], pattern="(?=a)"), "not one of RE2"),
        (lambda: tokenize(["a"], separators=["("]), "not one of RE2"),
        (lambda: tokenize(["a"]), "neither separators nor tokenexp"),
        (lambda: tokenize(["a"], tokenexp="a", mincharnum=0), "mincharnum is 0"),
        (lambda: vectorize(["a"], ngram_counts=[0, 1]), "whole n-grams"),
        (lambda: vectorize(["a"], ngram_counts=[0, 6]), "whole n-grams"),
        (lambda: vectorize(["a"], ngram_indexes=[0, 1]), "one for each n-gram"),
        (lambda: vectorize(["a"], ngram_indexes=[0, 1, -1]), "out of range"),
        (lambda: vectorize(["a"], pool_strings=list("aaab")), "twice"),
        (lambda: vectorize(["a"], mode="IDF", weights=[1.0]), "weights has 1 values"),
    ],
)
def test_bad_text_and_tables_name_the_node(use, message):
    with pytest.raises(ValueError, match=f"node 'under test'.*{message}"):
        use()
