"""Collects the licences of the conda packages that a bundle is made from."""

import json
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

INDEX_HEADING = """\
This software includes the packages below, as conda-forge built them. Their libraries and symbols
have been renamed. Each package's conda-forge recipe leads to its source code.

"""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    license: str
    prefix: Path
    files: frozenset[Path]
    unpacked: Path

    def license_files(self) -> dict[Path, Path]:
        """By the name to give each."""
        if not self.unpacked.exists():
            sys.exit(
                f"the licence of {self.name} was in {self.unpacked}, which is gone: "
                f"delete {self.prefix}, and the next build installs both again"
            )
        folder = self.unpacked / "info/licenses"
        files = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
        installed = self.prefix / "share/licenses"
        return files | {Path(path.name): path for path in self.files if installed in path.parents}


@cache
def packages_in(prefix: Path) -> list[Package]:
    records = (json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json"))
    return [
        Package(
            record["name"],
            record["version"],
            record["license"],
            prefix,
            frozenset(prefix / path for path in record["files"]),
            Path(record["extracted_package_dir"]),
        )
        for record in records
    ]


def copy_licenses(libraries: list[Path], compiled_in: Iterable[str], folder: Path) -> None:
    prefixes = sorted({library.parent.parent for library in libraries} | {Path(sys.prefix)})
    known = [package for prefix in prefixes for package in packages_in(prefix)]
    by_name = {package.name: package for package in known}
    used = {package.name: package for package in known if not package.files.isdisjoint(libraries)}
    used |= {name: by_name[name] for name in compiled_in}

    index = INDEX_HEADING
    for name, package in sorted(used.items()):
        files = package.license_files()
        if package.license.startswith("GPL-3.0"):
            # GCC's packages have the text of its exception alone; binutils has that of the GPL.
            gpl = Path("COPYING3")
            files[gpl] = by_name["ld_impl_linux-64"].license_files()[gpl]
        if not files:
            sys.exit(f"the package {name} has no licence file")
        for path, source in files.items():
            (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name / path)
        index += f"{name} {package.version}: {package.license}\n"

    for prefix in prefixes:
        if not packages_in(prefix):  # The builder's own oneDNN.
            if not any((prefix / "licenses").glob("*")):
                sys.exit("your oneDNN has no share/doc/dnnl/LICENSE, which the package must carry")
            shutil.copytree(prefix / "licenses", folder / "onednn")
            index += "onednn, from the builder's own installation: Apache-2.0\n"
    (folder / "INDEX.txt").write_text(index)
