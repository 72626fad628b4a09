load("@rules_cc//cc:defs.bzl", "cc_library")
load("//config:onednn.bzl", "onednn_test")

cc_library(
    name = "functions",
    srcs = [
        "function.cc",
        "rows-inl.h",
        "scalar_casts.cc",
        "scalar_functions.cc",
        "tables.h",
        "vector_arithmetic.cc",
        "vector_casts.cc",
        "vector_math.cc",
    ],
    hdrs = ["function.h"],
    implementation_deps = [
        "//core/simd",
        "//third_party:eigen",
    ],
    deps = ["//core/tensor:internal"],
)

cc_library(
    name = "elementwise",
    srcs = [
        "copy.cc",
        "formula.cc",
        "map.cc",
    ],
    hdrs = [
        "copy.h",
        "formula.h",
        "map.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        ":functions",
        "//core/iterator",
        "//core/threading:team",
    ],
)

onednn_test(
    name = "map_test",
    size = "small",
    srcs = ["map_test.cc"],
    only = ["no_onednn"],
    deps = [
        ":elementwise",
        "//tests/support",
    ],
)
