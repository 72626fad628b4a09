load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("@sluice//config:feature.bzl", "feature_macros", "feature_targets", "gated_library")
load(":features.bzl", "AUDIT", "MATRIX", "PRECISION")

feature_targets(feature = AUDIT)

feature_targets(feature = PRECISION)

gated_library(
    name = "checks",
    srcs = ["checks.cc"],
    hdrs = ["checks.h"],
    fallback = ":no_checks",
    feature = AUDIT,
    deps = [":audit_switch"],
)

cc_library(
    name = "no_checks",
    srcs = ["no_checks.cc"],
    hdrs = ["checks.h"],
)

cc_library(
    name = "total",
    srcs = ["total.cc"],
    hdrs = ["total.h"],
    local_defines = feature_macros(PRECISION),
    deps = [":checks"],
)

cc_binary(
    name = "add",
    srcs = ["add.cc"],
    deps = [
        ":audit_switch",
        ":total",
    ],
)

MATRIX.cc_test(
    name = "total_test",
    size = "small",
    srcs = ["total_test.cc"],
    deps = [":total"],
)

MATRIX.side_by_side(
    name = "release",
    target = ":add",
)

MATRIX.describe(name = "describe")
