import numpy as np
import pytest
import sluice
from samples import model

GROWING = model("""
    g (float[2, n] past, float[2, 1] new) => (float[2, m] present, float[2, 1] sums)
    <int64[1] axes = {1}> {
        present = Concat<axis = 1>(past, new)
        sums = ReduceSum(present, axes)
    }""")


def feeds(past):
    return {"past": past, "new": np.full((2, 1), past.shape[1], np.float32)}


def test_a_cache_grows_in_the_callers_array():
    session = sluice.Session(GROWING)
    cache = np.full((2, 5), np.nan, np.float32)
    for length in range(5):
        view = cache[:, : length + 1]
        present, sums = session.run(None, feeds(cache[:, :length]), out={"present": view})
        assert present is view
        assert sums.tolist() == [[sum(range(length + 1))]] * 2
    assert cache.tolist() == [[0, 1, 2, 3, 4]] * 2


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ({"sum": np.zeros((2, 1), np.float32)}, "no output named 'sum'"),
        ({"sums": np.zeros((2, 2), np.float32)}, r"expected float32\[2, ?1\]"),
        ({"sums": np.zeros((2, 1))}, "is float64"),
        ({"sums": np.frombuffer(bytes(8), np.float32).reshape(2, 1)}, "expected a writable"),
    ],
)
def test_a_bad_buffer_is_refused(out, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sluice.Session(GROWING).run(None, feeds(np.zeros((2, 3), np.float32)), out=out)


@pytest.mark.parametrize("threads", [1, 2])
def test_trim_frees_what_the_stats_count(threads):
    session = sluice.Session(GROWING, threads=threads)
    for length in [1, 2, 1]:
        session.run(None, feeds(np.zeros((2, length), np.float32)))
    stats = session.cache_stats()
    assert (stats.hits, stats.misses) == (1, 2)
    assert min(stats.plan_bytes, stats.planning_ms) > 0
    session.trim()
    assert (session.cache_stats().plan_bytes, session.cache_stats().workspace_bytes) == (0, 0)
