"""The matrix that the runtime's GoogleTest programs run in."""

load("//config:onednn.bzl", "ONEDNN_MATRIX")

visibility("//...")

def runtime_test(name, deps = [], **kwargs):
    """Its main() fails if the binary is not in the cell that it claims, or if no case ran."""
    ONEDNN_MATRIX.cc_test(name, deps = deps + ["//config:onednn_test_main"], **kwargs)
