load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "ml",
    srcs = glob(["*.cc"]) + [
        "families.h",
        "scores.h",
    ],
    hdrs = ["ml.h"],
    implementation_deps = [
        "//core/elementwise",
        "//core/error:excerpt",
        "//core/ops/ml",
    ],
    visibility = [
        "//core/op_sets:__pkg__",
    ],
    deps = ["//core/backend"],
)
