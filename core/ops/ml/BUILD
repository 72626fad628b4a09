load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "ml",
    srcs = glob(["*.cc"]) + [
        "attributes.h",
        "families.h",
    ],
    hdrs = [
        "encoders.h",
        "forest.h",
        "ml.h",
        "predictors.h",
        "scoring.h",
    ],
    visibility = [
        "//core/op_sets:__pkg__",
        "//kernels/stock/ml:__pkg__",
    ],
    deps = ["//core/ops"],
)
