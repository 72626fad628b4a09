"""Follows docs/gating.md from an empty folder."""

import re

from workspace import SLUICE, Workspace


def test_tutorial(tmp_path):
    tutorial = (SLUICE / "docs/gating.md").read_text().partition("## Reference")[0]
    files = {}
    for name, text in re.findall(r"^```\w*\n(?:#|//) (\S+)\n(.*?)^```", tutorial, re.M | re.S):
        files[name] = files.get(name, "") + text.replace("../sluice", str(SLUICE))
    project = Workspace(tmp_path / "project", 8)
    for name, text in files.items():
        project.write(name, text)
    try:
        assert project.cells("//:checks_test") == {"lab.on": "", "lab.off": "", "release": ""}
        project.bazel("build", "//...")
        folders = {folder.name for folder in (project.root / "bazel-bin/release").iterdir()}
        assert folders == {"lab-quiet", "lab-traced", "release-quiet"}

        project.write("no_checks.cc", files["no_checks.cc"] + "#ifdef APP_LIMIT\n#endif\n")
        assert re.search(r"^no_checks.cc:2.*", tutorial, re.M)[0] in project.fails("build", "//...")
    finally:
        project.close()
