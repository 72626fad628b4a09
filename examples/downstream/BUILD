load("@gates//config:feature.bzl", "feature_targets", "gated_library", "if_built")
load("@gates//config:matrix.bzl", "matrix_test")
load("@gates//config:onednn.bzl", "if_mkl", "onednn_library", "onednn_test")
load("@rules_cc//cc:defs.bzl", "cc_library")
load(":audit.bzl", "AUDIT")

# A kernel in Eigen, and one in oneDNN where that is built.

cc_library(
    name = "scores",
    srcs = ["scores.cc"],
    hdrs = ["scores.h"],
    implementation_deps = [
        "@gates//config:onednn",
        "@gates//core/threading",
        "@gates//third_party:eigen",
    ] + if_mkl(
        [":scores_onednn"],
        [":scores_no_onednn"],
    ),
    deps = ["@gates//core/threading:team"],
)

onednn_library(
    name = "scores_onednn",
    srcs = [
        "scores.h",
        "scores_onednn.cc",
    ],
    deps = ["@gates//kernels/onednn:threads"],
)

cc_library(
    name = "scores_no_onednn",
    srcs = [
        "scores.h",
        "scores_no_onednn.cc",
    ],
    deps = ["@gates//core/threading:team"],
)

onednn_test(
    name = "scores_test",
    size = "small",
    srcs = ["scores_test.cc"],
    deps = [
        ":scores",
        "@gates//config:onednn",
    ],
)

# A second feature, with its own flag (--//:edition), macros, switch and five cells.

feature_targets(feature = AUDIT)

gated_library(
    name = "checks_built",
    srcs = [
        "checks.cc",
        "checks.h",
    ],
    feature = AUDIT,
    deps = [":audit"],
)

cc_library(
    name = "checks",
    srcs = if_built(
        AUDIT,
        [],
        ["checks_absent.cc"],
    ),
    hdrs = ["checks.h"],
    deps = if_built(
        AUDIT,
        [":checks_built"],
    ),
)

matrix_test(
    name = "checks_test",
    size = "small",
    srcs = ["checks_test.cc"],
    feature = AUDIT,
    deps = [
        ":audit",
        ":checks",
    ],
)
