"""The archive, unpacked. tools/check-packages also builds against it, with the cache hidden."""

import json
import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest

SYSTEM = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|gcc_s)\.so")


def output_of(*command, **environment):
    return subprocess.check_output(command, env=environment, text=True)


def symbols(which, *files):
    return output_of(os.environ["NM"], "--dynamic", "--just-symbols", which, *files).split()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with a space")
    with tarfile.open(os.environ["ARCHIVE"]) as archive:
        archive.extractall(folder, filter="data")
    (only,) = folder.iterdir()
    return only


@pytest.fixture(scope="module")
def binaries(root):
    return [root / "bin/sluice", root / "lib/libsluice.so"]


def test_the_command_runs_the_example(root):
    digits = root / "share/sluice/examples/digits"
    command = [root / "bin/sluice", "run", digits / "digits.onnx", "-i", digits / "seven.npy"]
    options = ["--onednn", "on", "--placement", "onednn", "--json"]
    result = json.loads(output_of(*command, *options, LD_BIND_NOW="1"))
    assert result["outputs"][0]["argmax"] == 7
    assert json.loads(output_of(root / "bin/sluice", "info", "--json"))["variant"] in root.name


def test_it_loads_only_its_own_libraries_and_the_c_runtime(root, binaries):
    for binary in binaries:
        listing = output_of("/lib64/ld-linux-x86-64.so.2", "--list", binary)
        loaded = [Path(path).resolve() for path in re.findall(r"=> (.+) \(", listing)]
        assert any(path.name.startswith("libstdc++-sluice-") for path in loaded)
        assert not [p for p in loaded if root not in p.parents and not SYSTEM.match(p.name)]


def test_the_library_exports_its_header_and_no_more(root):
    declared = set(re.findall(r"\b(Sluice\w+)\(", (root / "include/sluice.h").read_text()))
    exported = {name.partition("@")[0] for name in symbols("-U", root / "lib/libsluice.so")}
    assert exported == declared | {"SLUICE_1", "SLUICE_2"}


def test_glibc_2_28_is_enough(root, binaries):
    imported = " ".join(symbols("-u", *binaries, *root.glob("lib/sluice/*")))
    assert max(map(int, re.findall(r"@GLIBC_2\.(\d+)", imported))) <= 28


def test_the_systems_libgcc_may_be_as_old_as_gcc_7(root, binaries):
    for file in [*binaries, *root.glob("lib/sluice/*")]:
        versions = re.findall(r"@GCC_(\d+)", " ".join(symbols("-u", file)))
        assert max(map(int, versions), default=0) <= 7 or b"libgcc_s-sluice-" in file.read_bytes()


def test_the_licences_are_there(root):
    licenses = root / "share/sluice/licenses"
    listed = re.findall(r"^(\S+) [\d.]+: ", (licenses / "INDEX.txt").read_text(), re.MULTILINE)
    assert {"eigen", "libabseil", "libonnx", "libprotobuf", "libstdcxx"} <= set(listed)
    assert all(any((licenses / name).iterdir()) for name in listed)
    assert (licenses / "onednn/LICENSE").exists() == ("no_onednn" not in root.name)
    assert "GENERAL PUBLIC LICENSE" in (licenses / "libstdcxx/COPYING3").read_text()
