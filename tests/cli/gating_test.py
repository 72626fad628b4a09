"""What each variant links, and what the switch lets run."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from models import write_model

MACROS = {
    "stock": ["INTEL_MKL"],
    "mkl": ["INTEL_MKL", "ENABLE_MKL", "ENABLE_ONEDNN_OPENMP"],
    "mkl_threadpool": ["INTEL_MKL", "ENABLE_MKL"],
    "no_onednn": [],
}


def onednn_build(runtime):
    return Path(Path(f"../sluice_onednn_{runtime}/library_path.txt").read_text().strip()).resolve()


def loaded(binary, pattern):
    listing = subprocess.run(["ldd", binary], capture_output=True, text=True, check=True).stdout
    return {Path(path).resolve() for path in re.findall(rf"/\S*/{pattern}\.so\S*", listing)}


def run_digits(sluice, *arguments, **options):
    return sluice("run", sluice.digits, "-i", sluice.seven, *arguments, **options)


def test_info_describes_the_variant(sluice):
    info = sluice.json("info", "--threads", 5)
    assert info["macros"] == MACROS[sluice.variant]
    assert info["threading"] == ("openmp" if sluice.variant == "mkl" else "threadpool")
    assert info["onednn"]["built"] == sluice.built
    assert (info["threads"]["budget"], info["threads"]["source"]) == (5, "option")
    default = sluice.json("info", ENABLE_ONEDNN_OPTS="")["onednn"]
    assert default["enabled"] == ("ENABLE_MKL" in info["macros"])
    assert sluice.variant in default["reason"]


def test_even_a_copy_loads_the_libraries_that_it_claims(sluice, tmp_path):
    copy = shutil.copy(sluice.path, tmp_path)
    openmp = sluice.variant == "mkl"
    expected = {onednn_build("openmp" if openmp else "threadpool")} if sluice.built else set()
    assert loaded(copy, "libdnnl") == expected
    assert [path.name for path in loaded(copy, "lib[gi]?omp5?")] == ["libomp.so"] * openmp


def test_primitives_run_only_with_the_switch_on(sluice):
    output = run_digits(sluice, "--placement", "onednn", ONEDNN_VERBOSE="1").stdout
    assert "at index 7" in output
    assert ("onednn_verbose" in output) == sluice.on
    for primitive in ["convolution", "pooling"]:
        assert (f"exec,cpu,{primitive}," in output) == sluice.on
    assert not re.search(r"exec,cpu,\w+,ref", output)


def test_the_option_outranks_the_variable(sluice):
    other = "off" if sluice.on else "on"
    result = run_digits(sluice, "--placement", "onednn", "--onednn", other, ONEDNN_VERBOSE="1")
    assert ("onednn_verbose" in result.stdout) == (sluice.built and not sluice.on)
    assert result.stderr.count("warning") == (0 if sluice.built else 1)


def test_the_wrong_library_is_named_if_it_would_run(sluice):
    wrong = onednn_build("threadpool" if sluice.variant == "mkl" else "openmp")
    # A sanitizer's runtime otherwise insists on being loaded first.
    preload = {"LD_PRELOAD": str(wrong), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    result = run_digits(sluice, status=2 if sluice.on else 0, **preload)
    assert (str(wrong) in result.stderr and "this program needs" in result.stderr) == sluice.on


def test_the_registry_follows_the_switch(sluice):
    ops = {op["name"]: op for op in sluice.json("ops")["ops"]}
    assert ops["Gemm"]["backends"] == ["stock", "onednn"][: 1 + sluice.on]
    assert ops["Not"] == {"name": "Not", "types": ["bool"], "backends": ["stock"]}


@pytest.mark.parametrize("command", ["info", "explain"])
def test_a_bad_switch_is_an_error(sluice, command):
    model = [sluice.digits] * (command == "explain")
    message = sluice.error(command, *model, ENABLE_ONEDNN_OPTS="maybe")
    assert "ENABLE_ONEDNN_OPTS is 'maybe'" in message
    assert "1, true, on, yes" in message


def test_an_unusable_openmp_count_warns_once(sluice):
    assert run_digits(sluice, OMP_NUM_THREADS="all").stderr.count("OMP_NUM_THREADS") == 1


def test_openmp_binding_does_not_shrink_the_budget(sluice):
    bound = sluice.json("info", OMP_PROC_BIND="close")
    assert bound["threads"] == sluice.json("info")["threads"]


def test_an_openmp_thread_limit_does_not_change_results(sluice, tmp_path):
    text = "g (float[256, 256] x) => (float[256, 256] y) { y = MatMul(x, x) }"
    np.save(tmp_path / "x.npy", np.ones((256, 256), np.float32))
    arguments = ["-i", tmp_path / "x.npy", "--threads", 4, "--placement", "onednn"]
    model = write_model(tmp_path / "m.onnx", text)
    for limit in [{"OMP_THREAD_LIMIT": "3"}, {"OMP_MAX_ACTIVE_LEVELS": "0"}]:
        (y,) = sluice.json("run", model, *arguments, **limit)["outputs"]
        assert y["min"] == y["max"] == 256
