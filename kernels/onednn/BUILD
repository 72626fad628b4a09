load("@rules_cc//cc:defs.bzl", "cc_library")
load("//config:onednn.bzl", "if_mkl", "if_onednn_openmp", "onednn_library")

# Also for dependents' own kernels. It needs nothing of the runtime.
onednn_library(
    name = "threads",
    srcs = ["library.cc"] + if_onednn_openmp(
        ["threads_openmp.cc"],
        ["threads_pool.cc"],
    ),
    hdrs = ["threads.h"],
    copts = if_onednn_openmp(["-fopenmp"]),
    implementation_deps = [
        ":invalid_flag",
        "//core/threading:per_thread",
    ] + if_onednn_openmp(["//core/threading:openmp_width"]),
    visibility = ["//visibility:public"],
    deps = ["//core/threading:team"],
)

cc_library(
    name = "invalid_flag",
    hdrs = ["invalid_flag.h"],
)

# The back end. Its definition is left for the linker to find, so that no variant recompiles a user.
cc_library(
    name = "interface",
    hdrs = ["onednn.h"],
    visibility = ["//core/session:__pkg__"],
    deps = ["//core/backend"],
)

cc_library(
    name = "onednn",
    implementation_deps = if_mkl(
        [":built"],
        [":absent"],
    ),
    visibility = ["//core/session:__pkg__"],
)

onednn_library(
    name = "built",
    srcs = [
        "convolution.cc",
        "convolution.h",
        "fused_product.cc",
        "fused_product.h",
        "guarded.cc",
        "kernels.h",
        "onednn.cc",
        "packed_weights.cc",
        "packed_weights.h",
        "primitive.cc",
        "primitive.h",
        "products.cc",
        "quantized.cc",
        "rates.cc",
        "rates.h",
        "recurrent.cc",
        "window.h",
    ],
    deps = [
        ":interface",
        ":invalid_flag",
        ":magnitude",
        ":split",
        ":threads",
        "//core/ops/standard",
    ],
    alwayslink = True,
)

cc_library(
    name = "absent",
    srcs = ["absent.cc"],
    deps = [":interface"],
    alwayslink = True,
)

cc_library(
    name = "magnitude",
    srcs = ["magnitude.cc"],
    hdrs = ["magnitude.h"],
    implementation_deps = ["//core/simd"],
    deps = ["//core/threading:team"],
)

cc_library(
    name = "split",
    srcs = ["split.cc"],
    hdrs = ["split.h"],
    implementation_deps = ["//core/simd"],
)

# Behind implementation_deps, so that the test program's own files compile once for all variants.
cc_library(
    name = "tests",
    testonly = True,
    implementation_deps = if_mkl([":gated_tests"]),
    visibility = ["//tests/conformance:__pkg__"],
)

onednn_library(
    name = "gated_tests",
    testonly = True,
    srcs = ["spoiled_thread_test.cc"],
    deps = [
        ":threads",
        "//tests/support",
    ],
    alwayslink = True,
)
