load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "recurrent",
    srcs = [
        "gates.cc",
        "gates.h",
        "recurrent.cc",
    ],
    hdrs = ["recurrent.h"],
    implementation_deps = [
        "//core/ops/standard",
        "//core/simd",
        "//core/threading:scheduler",
        "//kernels/stock/gemm",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
