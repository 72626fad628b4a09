# buildifier: disable=native-sh-test
sh_test(
    name = "dist_test",
    srcs = ["//tests/support:pytest.sh"],
    args = [package_name()],
    data = [
        "dist_test.py",
        "//:dist",
        "@sluice_python//:python",
    ],
    env = {
        "ARCHIVE": "$(rootpath //:dist)",
        "NM": "$(NM)",
    },
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
)
