load("@rules_cc//cc:defs.bzl", "cc_library")
load("//config:feature.bzl", "feature_targets", "gated_library")
load(":features.bzl", "CLASSICAL_OPS", "OP_SETS_MATRIX", "VENDOR_OPS")

feature_targets(feature = VENDOR_OPS)

feature_targets(feature = CLASSICAL_OPS)

OP_SETS_MATRIX.describe(name = "describe")

cc_library(
    name = "op_sets",
    srcs = ["op_sets.cc"],
    hdrs = ["op_sets.h"],
    implementation_deps = [
        ":classical",
        ":op_set",
        ":vendor",
    ],
    visibility = [
        "//core/session:__pkg__",
        "//tests/op_sets:__pkg__",
    ],
    deps = ["//core/backend"],
)

cc_library(
    name = "op_set",
    hdrs = ["op_set.h"],
)

gated_library(
    name = "vendor",
    srcs = ["vendor.cc"],
    fallback = ":no_vendor",
    feature = VENDOR_OPS,
    deps = [
        ":op_set",
        "//core/ops/microsoft",
    ],
)

cc_library(
    name = "no_vendor",
    srcs = ["no_vendor.cc"],
    deps = [":op_set"],
)

gated_library(
    name = "classical",
    srcs = ["classical.cc"],
    fallback = ":no_classical",
    feature = CLASSICAL_OPS,
    deps = [
        ":op_set",
        "//core/ops/ml",
        "//core/ops/text",
        "//kernels/stock/ml",
        "//kernels/stock/text",
    ],
)

cc_library(
    name = "no_classical",
    srcs = ["no_classical.cc"],
    deps = [":op_set"],
)
