"""Images keep the order in which they lie."""

import numpy as np
import pytest
import sluice
from samples import model


def channels_last(image):
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(image, 1, -1)), -1, 1)


@pytest.mark.parametrize("seed", range(30))
def test_gathers_from_data_in_any_order(seed):
    random = np.random.default_rng(seed)
    axis = random.integers(4)
    stored = random.integers(100, size=random.choice([1, 3, 9], 4)).astype(np.float32)
    x = stored.transpose(random.permutation(4))
    indices = random.integers(-x.shape[axis], x.shape[axis], random.integers(1, 20))
    session = sluice.Session(
        model(f"g (float[] x, int64[N] i) => (float[] y) {{ y = Gather<axis = {axis}>(x, i) }}")
    )
    (y,) = session.run(None, {"x": x, "i": indices})
    np.testing.assert_array_equal(y, x.take(indices, axis), strict=True)


def test_a_resize_does_not_transpose_its_image():
    session = sluice.Session(
        model("""
            g (float[1, 16, 3, 5] x) => (float[1, 16, 6, 10] y) <float[4] scales = {1, 1, 2, 2}> {
                y = Resize(x, "", scales)
            }""")
    )
    feeds = {"x": channels_last(np.arange(240, dtype=np.float32).reshape(1, 16, 3, 5))}
    np.testing.assert_array_equal(session.run(None, feeds)[0], feeds["x"].repeat(2, 2).repeat(2, 3))
    assert [step.kernel for step in session.explain(feeds)][:2] == ["gather", "gather"]
