"""examples/train, on made-up images. bench/training.py --check gives it real ones."""

import gzip
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import training_reference as reference
from training_reference import FILES, as_idx, read_curves, write_files

TRAIN = Path("examples/train/train").resolve()
OPENMP = os.environ["SLUICE_CELL_VARIANT"] == "mkl"
EPOCHS = 5

# Each pool's name in the output, and the options that choose it.
POOLS = {"OpenMP": []} if OPENMP else {"the Eigen pool": [], "the host's pool": ["--host-pool", 3]}

SUPPRESSIONS = Path("tests/support/leaks.supp").absolute()
os.environ["LSAN_OPTIONS"] = f"suppressions='{SUPPRESSIONS}':print_suppressions=0"
os.environ["SLUICE_PARALLEL_THRESHOLD_NS"] = "0"  # So that small images reach the pool.
os.environ["SLUICE_SPIN_US"] = "0"  # Other tests want the cores.
os.environ["OMP_NUM_THREADS"] = "8"  # The cap must win over it.


def made_up(side, counts):
    """Each class is a pattern of dots, of which an image has a share, among stray ones."""
    random = np.random.default_rng(0)
    patterns = random.random((10, side, side)) < 0.3
    arrays = []
    for count in counts:
        labels = random.integers(0, 10, count)
        dots = random.random((count, side, side)) < np.where(patterns[labels], 0.7, 0.05)
        arrays += [dots * random.integers(128, 256, dots.shape), labels]
    return arrays


ARRAYS = made_up(12, [600, 200])  # The last batch is a short one.
IMAGES, LABELS = map(as_idx, ARRAYS[:2])


@pytest.fixture
def folder(tmp_path):
    write_files(tmp_path, ARRAYS)
    return tmp_path


@pytest.fixture(scope="module")
def expected():
    return reference.train(ARRAYS, EPOCHS)


def train(*arguments, status=0, **options):
    command = [TRAIN, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == status, result.stderr
    return result.stderr if status else result.stdout


def assert_follows(output, expected, epochs=EPOCHS):
    curves = read_curves(output)
    np.testing.assert_allclose(curves.losses, expected.losses[:epochs], rtol=1e-4)
    np.testing.assert_allclose(curves.accuracies, expected.accuracies[:epochs], atol=0.006)


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("switch", "backend"), [("on", "onednn"), ("off", "stock")])
def test_it_follows_numpy(folder, expected, pool, threads, switch, backend):
    options = ["--threads", threads, "--onednn", switch, "--placement", "onednn", *POOLS[pool]]
    output = train(folder, "--epochs", EPOCHS, *options)
    assert_follows(output, expected)
    assert read_curves(output).accuracies[-1] > 0.95
    assert "144-256-10" in output
    assert f"at most {threads}, from {pool}" in output
    assert set(re.findall(r"MatMul ran on (\w+)", output)) == {backend}
    if pool == "the host's pool":
        assert ("was given 0 tasks" in output) == (threads == 1)


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("switch", ["on", "off"])
def test_it_has_only_the_threads_that_it_should(folder, pool, threads, switch):
    options = ["--threads", threads, "--onednn", switch, "--placement", "onednn", *POOLS[pool]]
    command = [TRAIN, folder, "--epochs", "1000000", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stdout if "%" in line)  # Progress comes as it is made.
            tasks = Path(f"/proc/{process.pid}/task").iterdir()
            names = sorted((task / "comm").read_text().strip() for task in tasks)
        finally:
            process.kill()
    others = {
        "OpenMP": ["sluice-runner"] * (threads if threads > 1 else 0),  # The caller sleeps.
        "the Eigen pool": ["sluice-pool"] * (threads - 1),
        "the host's pool": ["train"] * 3,
    }
    assert names == [*others[pool], "train"]


@pytest.mark.skipif(not OPENMP, reason="the other variants take a pool")
def test_openmp_refuses_a_pool(folder):
    assert "--config=mkl_threadpool" in train(folder, "--host-pool", 2, status=2)


@pytest.mark.parametrize("joint", ["-idx", ".idx"])
@pytest.mark.parametrize(("ending", "zipped"), [(".gz", True), (".gz", False), ("", True)])
def test_it_reads_files_as_they_were_saved(tmp_path, expected, joint, ending, zipped):
    for name, array in zip(FILES, ARRAYS, strict=True):
        path = tmp_path / (name.replace("-idx", joint) + ending)
        path.write_bytes(gzip.compress(as_idx(array), 1) if zipped else as_idx(array))
    assert_follows(train(tmp_path, "--epochs", 1), expected, 1)


def test_it_passes_over_folders_with_the_files_names(folder, expected):
    for name in FILES:
        (folder / name).rename(folder / name.replace("-idx", ".idx"))
        (folder / name).mkdir()
    assert_follows(train(folder, "--epochs", 1), expected, 1)


def test_a_path_is_from_where_bazel_was_run(folder):
    train(folder.name, "--epochs", 1, env=os.environ | {"BUILD_WORKING_DIRECTORY": folder.parent})


ZIPPED = gzip.compress(IMAGES, 1)
MISTAKES = {
    "empty": (0, b"", "it is empty"),
    "short header": (0, IMAGES[:10], "cut off in its header"),
    "short": (0, IMAGES[:-1], "cut off: its header declares 600 x 12 x 12 bytes"),
    "long": (1, LABELS + b"\0", "too long: its header declares 600 bytes"),
    "short gzip": (0, ZIPPED[:1000], "unexpected end of file"),
    "gzip without its end": (0, ZIPPED[:-8], "unexpected end of file"),
    "small gzip without its end": (1, gzip.compress(LABELS)[:-1], "unexpected end of file"),
    "wrong checksum": (0, ZIPPED[:-8] + bytes(4) + ZIPPED[-4:], "incorrect data check"),
    "web page": (0, b"<!DOCTYPE html>", "it starts with '<!DO'"),
    "labels for images": (0, LABELS, "expected an IDX file of images"),
    "huge": (0, IMAGES[:4] + b"\xff" * 12, "declares 4294967295 x"),
    "no images": (2, as_idx(np.zeros((0, 12, 12))), "expected at least one"),
    "other labels": (3, LABELS, "600 labels, but t10k-images-idx3-ubyte has 200 images"),
    "letters": (1, as_idx(np.full(600, 26)), "the label 26"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_it_names_a_bad_file_and_the_cause(folder, mistake):
    index, contents, cause = MISTAKES[mistake]
    (folder / FILES[index]).write_bytes(contents)
    message = train(folder, status=2)
    assert FILES[index] in message
    assert cause in message


def test_it_names_other_mistakes(folder):
    assert "No such file" in train(folder / "absent", status=2)
    assert "expected the folder" in train(folder / FILES[0], status=2)
    assert "expected one folder" in train(status=2)
    assert "--speed" in train(folder, "--speed", status=2)
    for option in re.findall(r"--[\w-]+", train("--help")):
        assert f"{option} is '-1'" in train(folder, option, -1, status=2)
    assert "lower --rate" in train(folder, "--rate", 1e30, status=2)
    (folder / FILES[2]).write_bytes(as_idx(np.zeros((200, 8, 8))))
    assert "have 64 pixels, but the train images have 144" in train(folder, status=2)
    (folder / FILES[3]).unlink()
    assert f"no file {FILES[3]}" in train(folder, status=2)
