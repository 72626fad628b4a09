"""The jar, in JVMs of its own. Most of the cases are in the Java files here."""

import re
import subprocess
import zipfile
from xml.etree import ElementTree

import pytest


def command(*arguments):
    return subprocess.check_output(["cli/sluice", *arguments], env={}, text=True)


def test_the_cases_in_java(java):
    output = java("Check", "TensorCases", "SessionCases", "ContainerCases", "LifetimeCases")
    assert re.fullmatch(r"[1-9]\d* cases passed\n", output)


def test_the_example_reads_the_digit(java, jar):
    output = java("Classify", "digits.onnx", "seven.npy")
    version, variant = re.fullmatch(r"Sluice (\S+) \((\w+)\) reads a 7\n", output).groups()
    assert jar.name == f"sluice-{variant}-{version}.jar"


def test_info_and_explain_are_the_commands(java, jar, models):
    switch = "--onednn=off" if "no_onednn" in jar.name else "--onednn=on"
    explain = ["explain", models / "digits.onnx", "-i", models / "seven.npy", "--json"]
    options = [switch, "--placement=onednn", "--stock-only=Gemm", "--precision=highest"]
    expected = [command("info", "--json"), command(*explain), command(*explain, *options)]
    assert java("Scenarios", "describe") == "".join(expected)


@pytest.mark.parametrize(("how", "status"), [("return", 0), ("exit", 3), ("halt", 3)])
def test_the_jvm_can_end_during_runs(java, how, status):
    assert java("Scenarios", how, status=status) == "running\n"


def test_class_loaders_share_one_budget(java, jar):
    assert java("Scenarios", "loaders", jar) == "shared\n"


def test_a_bad_temporary_folder_is_named_and_can_be_replaced(java):
    assert java("Scenarios", "folder") == "loaded\n"


def test_the_jar_has_its_metadata_and_licences(jar):
    with zipfile.ZipFile(jar) as archive:
        names = archive.namelist()
        (path,) = [name for name in names if name.endswith("/pom.xml")]
        pom = ElementTree.fromstring(archive.read(path))
        licenses = archive.read("META-INF/licenses/INDEX.txt").decode()
    group, artifact, version = (
        pom.findtext(f"{{*}}{key}") for key in ["groupId", "artifactId", "version"]
    )
    assert path == f"META-INF/maven/{group}/{artifact}/pom.xml"
    assert jar.name == f"{artifact}-{version}.jar"
    assert names[:2] == ["META-INF/", "META-INF/MANIFEST.MF"]
    assert "libprotobuf" in licenses
    assert ("onednn" in licenses) == ("no_onednn" not in artifact)
