load("//config:onednn.bzl", "ONEDNN_MATRIX")

# buildifier: disable=native-sh-binary
sh_binary(
    name = "pytest",
    testonly = True,
    srcs = ["//tests/support:pytest.sh"],
    data = glob(["*.py"]) + [
        "//cli:sluice",
        "//examples/digits",
        "//tests/support:leaks.supp",
        "@sluice_onednn_openmp//:library_path",
        "@sluice_onednn_threadpool//:library_path",
        "@sluice_python//:python",
    ],
    tags = ["manual"],
)

ONEDNN_MATRIX.test(
    name = "cli_test",
    args = [package_name()],
    binary = ":pytest",
)
