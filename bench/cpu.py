"""Names this machine's CPU, for the line under a table."""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

VENDORS = {"AuthenticAMD": "AMD", "GenuineIntel": "Intel"}
VECTORS = {"avx512f": "AVX-512", "avx2": "AVX2"}
EXTENSIONS = {
    "avx512_vnni": "VNNI",
    "avx_vnni": "VNNI",
    "avx512_bf16": "bfloat16",
    "amx_tile": "AMX",
}


def _present(names: dict[str, str]) -> list[str]:
    words = set(Path("/proc/cpuinfo").read_text().split())
    return [*dict.fromkeys(name for word, name in names.items() if word in words)]


def has_vnni() -> bool:
    return "VNNI" in _present(EXTENSIONS)


def is_amd() -> bool:
    return "AMD" in _present(VENDORS)


def _design() -> str:
    """Such as Zen 4. A virtual machine's model name may say only EPYC, so ask the compiler."""
    install = Path(__file__).resolve().parent.parent / "tools/install-env"
    prefix = subprocess.check_output([install, "gcc"], text=True).strip()
    command = [f"{prefix}/bin/x86_64-conda-linux-gnu-gcc", "-march=native", "-Q", "--help=target"]
    words = subprocess.check_output(command, text=True).split()
    design = words[words.index("-march=") + 1].partition("-")[0].replace("znver", "zen ")
    return re.sub(r"(?<!sky)(lake|rapids|forest)", r" \1", design).title()


@cache
def describe() -> str:
    """Such as "Intel Ice Lake (AVX-512, VNNI)"."""
    name = " ".join([*_present(VENDORS), _design()])
    if cap := os.getenv("ONEDNN_MAX_CPU_ISA"):
        name += f" held to {cap}"
    return f"{name} ({', '.join(_present(VECTORS)[:1] + _present(EXTENSIONS)) or 'no AVX2'})"
