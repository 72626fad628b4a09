"""Real photographs, from those that come with scikit-image, as ImageNet's classifiers take them."""

from typing import Any

import numpy as np
from skimage import data, transform

NAMES = ["astronaut", "chelsea", "coffee", "rocket", "camera", "clock", "coins", "brick"]
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def crops(seed: int, count: int) -> list[Any]:
    """Squares of random place and size, each a batch of one."""
    random = np.random.default_rng(seed)
    photographs = [np.atleast_3d(getattr(data, name)()) for name in NAMES]
    batches = []
    for index in range(count):
        photograph = photographs[index % len(NAMES)]
        side = int(min(photograph.shape[:2]) * random.uniform(0.6, 1))
        top, left = (random.integers(size - side + 1) for size in photograph.shape[:2])
        square = transform.resize(photograph[top : top + side, left : left + side], (224, 224))
        batches.append(((square - MEAN) / DEVIATION).transpose(2, 0, 1)[None].astype(np.float32))
    return batches
