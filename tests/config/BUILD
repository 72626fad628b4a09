load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//config:feature.bzl", "if_variant")
load("//config:onednn.bzl", "ONEDNN", "if_enable_mkl", "if_mkl", "if_onednn_openmp", "mkl_deps")
load("//third_party/toolchain:linux.bzl", "linux_cc_toolchain")
load(":command_lines.bzl", "command_lines_test")

[
    platform(
        name = cpu,
        constraint_values = [
            "@platforms//cpu:" + cpu,
            "@platforms//os:linux",
        ],
    )
    for cpu in [
        "aarch64",
        "x86_64",
    ]
]

# Our flags with no tools behind them, which is enough for analysis.
linux_cc_toolchain(
    name = "aarch64_cc",
    binutils = "/nonexistent/",
    compiler = "gcc",
    cpu = "aarch64",
    driver = "/nonexistent/gcc",
    sysroot = "/nonexistent",
)

toolchain(
    name = "aarch64_toolchain",
    target_compatible_with = ["@platforms//cpu:aarch64"],
    toolchain = ":aarch64_cc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)

# Every flag that chooses a CPU or an instruction set begins with -m.
command_lines_test(
    name = "aarch64_gets_no_onednn_test",
    size = "small",
    has = [
        "/nonexistent/gcc",
        "kernels/onednn/absent.cc",
    ],
    lacks = [
        "-DINTEL_MKL",
        "-DENABLE_MKL",
        "-DENABLE_ONEDNN_OPENMP",
        "-m",
        "-fopenmp",
        "libdnnl.so",
    ],
    platform = "//tests/config:aarch64",
    target = "//cli:sluice",
)

command_lines_test(
    name = "x86_64_gets_stock_test",
    size = "small",
    has = ["-DINTEL_MKL"],
    lacks = [
        "-DENABLE_MKL",
        "-DENABLE_ONEDNN_OPENMP",
        "-m",
        "-fopenmp",
    ],
    platform = "//tests/config:x86_64",
    target = "//cli:sluice",
)

command_lines_test(
    name = "mkl_gets_all_three_macros_test",
    size = "small",
    has = [
        "-DINTEL_MKL",
        "-DENABLE_MKL",
        "-DENABLE_ONEDNN_OPENMP",
        "-fopenmp",
    ],
    platform = "//tests/config:x86_64",
    target = "//cli:sluice",
    variant = "mkl",
)

cc_binary(
    name = "helpers",
    srcs = ["helpers.cc"],
    local_defines = if_mkl(["IF_MKL"]) + if_enable_mkl(["IF_ENABLE_MKL"]) + if_onednn_openmp(["IF_OPENMP"]) + if_variant(
        ONEDNN,
        ["stock"],
        ["IF_STOCK"],
        ["ELSE"],
    ),
    deps = mkl_deps(),
)

SELECTED = {
    "mkl": [
        "libdnnl.so",
        "-DIF_MKL",
        "-DIF_ENABLE_MKL",
        "-DIF_OPENMP",
        "-DELSE",
    ],
    "mkl_threadpool": [
        "libdnnl.so",
        "-DIF_MKL",
        "-DIF_ENABLE_MKL",
        "-DELSE",
    ],
    "no_onednn": ["-DELSE"],
    "stock": [
        "libdnnl.so",
        "-DIF_MKL",
        "-DIF_STOCK",
    ],
}

[
    command_lines_test(
        name = "helpers_in_%s_test" % variant,
        size = "small",
        has = selected,
        lacks = [word for word in SELECTED["mkl"] + ["-DIF_STOCK"] if word not in selected],
        platform = "//tests/config:x86_64",
        target = ":helpers",
        variant = variant,
    )
    for variant, selected in SELECTED.items()
]
