load("//config:onednn.bzl", "ONEDNN_MATRIX")
load("//packaging:bundle.bzl", "NO_SANITIZERS")

# buildifier: disable=native-sh-binary
sh_binary(
    name = "pytest",
    testonly = True,
    srcs = ["//tests/support:pytest.sh"],
    data = glob(["*.py"]) + [
        "//examples/digits",
        "//python:package",
        "@sluice_onednn_openmp//:library_path",
        "@sluice_python//:python",
    ],
    tags = ["manual"],
)

# One cell for each threading runtime. tools/check-packages runs these on installed wheels too.
ONEDNN_MATRIX.test(
    name = "python_test",
    args = [
        "--override-ini=pythonpath=python/site",
        package_name(),
    ],
    binary = ":pytest",
    only = [
        "mkl.on",
        "mkl_threadpool.on",
    ],
    target_compatible_with = NO_SANITIZERS,
)
