load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tests/support:matrix.bzl", "runtime_test")

cc_library(
    name = "narrow",
    srcs = [
        "gguf_blocks.cc",
        "narrow_casts.cc",
    ],
    hdrs = [
        "gguf_blocks.h",
        "narrow_casts.h",
    ],
    implementation_deps = ["//third_party:eigen"],
    visibility = ["//:__subpackages__"],
    deps = ["//core/tensor:internal"],
)

cc_library(
    name = "functions",
    srcs = [
        "function.cc",
        "rows-inl.h",
        "scalar_casts.cc",
        "scalar_functions.cc",
        "vector_arithmetic.cc",
        "vector_casts.cc",
        "vector_math.cc",
    ],
    hdrs = [
        "function.h",
        "tables.h",
    ],
    implementation_deps = [
        ":narrow",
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
        "formula_loop.cc",
    ],
    hdrs = [
        "array_function.h",
        "copy.h",
        "formula.h",
        "formula_loop.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        ":functions",
        "//core/iterator",
        "//core/threading:team",
    ],
)

runtime_test(
    name = "formula_loop_test",
    size = "small",
    srcs = ["formula_loop_test.cc"],
    only = ["no_onednn"],
    deps = [
        ":elementwise",
        "//tests/support",
    ],
)
