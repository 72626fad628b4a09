load("//config:onednn.bzl", "ONEDNN_MATRIX")

# buildifier: disable=native-sh-binary
sh_binary(
    name = "pytest",
    testonly = True,
    srcs = ["//tests/support:pytest.sh"],
    data = glob(["*.py"]) + [
        "//examples/train",
        "//tests/support:leaks.supp",
        "@sluice_python//:python",
    ],
    tags = ["manual"],
)

# One cell for each threading runtime. The tests set the switch themselves.
ONEDNN_MATRIX.test(
    name = "train_test",
    args = [package_name()],
    binary = ":pytest",
    only = [
        "mkl.on",
        "mkl_threadpool.on",
    ],
)
