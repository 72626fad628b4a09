load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "quantized",
    srcs = [
        "byte_gemm.cc",
        "byte_gemm.h",
        "byte_panels.cc",
        "byte_panels.h",
        "byte_source.cc",
        "byte_source.h",
        "elementwise.cc",
        "families.h",
        "products.cc",
        "quantized.cc",
        "rounding_loops.cc",
        "rounding_loops.h",
        "scaling.cc",
        "scaling.h",
        "tap_loops.cc",
        "tap_loops.h",
        "windows.cc",
    ],
    hdrs = ["quantized.h"],
    implementation_deps = [
        "//core/ops/standard",
        "//core/simd",
        "//core/threading:per_thread",
        "//kernels/stock/gemm",
        "//kernels/stock/window",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
