"""Writes what backend_test reads.

usage: python tests/conformance/generator FOLDER FILE_WITH_THE_PATH_OF_ONNX_1_22_DATA
"""

import sys
import warnings
from pathlib import Path

import light_models
import precision_sweep
import schemas
import shape_sweep
import standard_suites
from case_file import write_cases
from onnx.backend.test.case.node import collect_testcases

warnings.simplefilter("ignore", RuntimeWarning)  # Cases overflow and divide by zero on purpose.
folder = Path(sys.argv[1])
old_data = Path(Path(sys.argv[2]).read_text().strip())

node_tests = collect_testcases()
tests_by_op = standard_suites.by_op(node_tests)
suites = {
    "node": standard_suites.node_cases(node_tests),
    "pytorch-converted": standard_suites.stored_cases(old_data / "pytorch-converted"),
    "pytorch-operator": standard_suites.stored_cases(old_data / "pytorch-operator"),
    "shapes": shape_sweep.cases(tests_by_op),
    "precisions": precision_sweep.cases(tests_by_op),
    "light": light_models.cases(),
}
for name, cases in suites.items():
    write_cases(folder / f"{name}.cases", cases)
(folder / "schemas.txt").write_text("".join(schemas.lines()))
