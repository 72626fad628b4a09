"""Runs one of program_cases.py for programs.py: on Sluice if it is told where that is.

usage: program_worker.py PROGRAM PICKLED_INPUT [SITE]
"""

import json
import pickle
import sys
import time
from pathlib import Path

import numpy as np
from program_cases import PROGRAMS


def main(name: str, pickled_input: str, site: str | None = None) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr  # A package may print.
    if site:
        sys.path.insert(0, site)
        import sluice.onnxruntime

        sluice.onnxruntime.install()
    run = PROGRAMS[name].load()
    given = pickle.loads(Path(pickled_input).read_bytes())
    results = run(given)
    if ("onnxruntime_pybind11_state" in Path("/proc/self/maps").read_text()) == bool(site):
        sys.exit(f"{name} ran on the wrong engine")

    print("ready", file=answers, flush=True)
    for request in map(json.loads, sys.stdin):
        start = time.perf_counter()
        if "save" in request:
            np.savez(request["save"], **results)
        else:
            run(given)
        print(json.dumps({"ms": 1000 * (time.perf_counter() - start)}), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
