"""Measures the manual's figures again, and rewrites their tables and charts.

It runs the sections that you name, or all, and carries on after a script fails.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

BENCH = Path(__file__).resolve().parent
SECTIONS = {
    "models": ["latency.py", "architectures.py", "other_models.py"],
    "quantised": ["int8.py"],
    "text": ["streams.py --docs"],
    "trees": ["trees.py"],
    "programs": ["programs.py --docs", "optimized_files.py --docs", "check_kokoro.py --docs"],
    "eager": ["elementwise.py", "training.py"],
    "calls": ["python_call.py", "java_call.py"],
    "switch": ["on_off.py", "tensorflow_switch.py"],
    "threads": ["threads.py", "short_and_long.py --docs"],
    "memory": ["weight_memory.py", "planning.py"],
    "accuracy": ["accuracy.py"],
    "builds": ["matrix_loading.py", "build_sizes.py"],
}


def main() -> int:
    listing = "\n".join(f"  {name:10} {', '.join(each)}" for name, each in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"sections:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION")
    sections = parser.parse_args().sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"no section is named '{min(unknown)}': expected {', '.join(SECTIONS)}")

    results, status = [], 0
    for section in sections:
        for command in SECTIONS[section]:
            print(f"\n{section}: {command}", flush=True)
            script, *arguments = command.split()
            start = time.monotonic()
            failed = subprocess.run([BENCH / "python", BENCH / script, *arguments]).returncode != 0
            status |= failed
            seconds = time.monotonic() - start
            results.append(f"{'FAILED' if failed else 'ok'}: {command}, in {seconds:.0f} s")
    print("", *results, sep="\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
