"""What takes a new process: the command, thread settings, the loader, and exit."""

import json
import re
from pathlib import Path

import pytest
import sluice
from samples import DIGITS

PACKAGE = Path(sluice.__file__).parent
OPENMP_BUILD = Path("../sluice_onednn_openmp/library_path.txt")
RUN_DIGITS = f"""
import numpy as np, sluice
session = sluice.Session({str(DIGITS)!r}, placement="onednn")
feeds = {{"image": np.load("examples/digits/seven.npy")}}
assert session.run(None, feeds)[0].argmax() == 7
"""


def test_the_command_is_of_the_same_build(python):
    described = json.loads(python("-m", "sluice", "info", "--json").stdout)
    info = sluice.info()
    assert (described["variant"], described["threading"]) == (info.variant, info.threading)
    assert "absent.onnx" in python("-m", "sluice", "run", "absent.onnx", status=2).stderr


def test_the_budget_is_set_while_no_session_lives(python):
    script = f"""
import sluice
print(sluice.info().budget)
sluice.configure_threads(3, spin_us=0)
print(sluice.info().budget)
{RUN_DIGITS}
sluice.configure_threads(1)"""
    result = python("-c", script, status=1, SLUICE_NUM_THREADS="5")
    assert result.stdout.split() == ["5", "3"]
    assert result.stderr.splitlines()[-1].startswith("RuntimeError")


def test_a_bad_switch_is_an_exception(python):
    result = python("-c", RUN_DIGITS, status=1, ENABLE_ONEDNN_OPTS="maybe")
    assert "ValueError: ENABLE_ONEDNN_OPTS is 'maybe'" in result.stderr


def test_nothing_binds_to_the_hosts_libraries(python):
    # As PyTorch does, the host puts its libraries where everyone's symbols are looked up first.
    host = "import ctypes; ctypes.CDLL('libstdc++.so.6', ctypes.RTLD_GLOBAL)"
    log = python("-c", host + RUN_DIGITS, LD_DEBUG="bindings", LD_BIND_NOW="1").stderr
    providers = {
        Path(provider).name
        for user, provider in re.findall(r"binding file (.+?) \[0\] to (.+?) \[0\]", log)
        if PACKAGE in Path(user).parents and PACKAGE not in Path(provider).parents
    }
    system = r"(ld-linux|lib(c|m|dl|rt|pthread|gcc_s)\.so|(lib)?python)"
    assert "libc.so.6" in providers
    assert not [name for name in providers if not re.match(system, name)]


@pytest.mark.skipif(not OPENMP_BUILD.exists(), reason="only Bazel provides that build of oneDNN")
def test_the_host_may_have_its_own_onednn_and_openmp(python):
    path = OPENMP_BUILD.read_text().strip()
    host = f"import ctypes; ctypes.CDLL({path!r}, ctypes.RTLD_GLOBAL).omp_get_max_threads()"
    python("-c", host + RUN_DIGITS, SLUICE_NUM_THREADS="2", SLUICE_PARALLEL_THRESHOLD_NS="0")


def test_python_can_exit_during_a_run(python):
    script = f"""{RUN_DIGITS}
import threading
running = threading.Event()
def run_forever():
    while True:
        session.run(None, feeds)
        running.set()
threading.Thread(target=run_forever, daemon=True).start()
running.wait()"""
    assert python("-c", script).stderr == ""


def test_python_can_exit_while_an_array_is_exported(python):
    script = """
import threading, time, numpy, sluice.eager
running = threading.Event()
class Slow:
    def __dlpack__(self, **options):
        running.set()
        time.sleep(0.001)
        return numpy.ones(1).__dlpack__(**options)
def run_forever():
    while True:
        sluice.eager.neg(Slow())
threading.Thread(target=run_forever, daemon=True).start()
running.wait()"""
    assert python("-c", script).stderr == ""
