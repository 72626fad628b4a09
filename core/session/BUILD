load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "session",
    hdrs = [
        "custom_op.h",
        "session.h",
    ],
    implementation_deps = [":model"],
    visibility = ["//visibility:public"],
    deps = [
        "//core/backend:precision",
        "//core/graph:metadata",
        "//core/plan:report",
        "//core/tensor",
        "//core/threading",
    ],
)

cc_library(
    name = "placement",
    hdrs = ["placement.h"],
    visibility = ["//core/plan:__pkg__"],
)

cc_library(
    name = "precision_names",
    hdrs = ["precision_names.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//core/backend:precision",
        "//core/error",
    ],
)

cc_library(
    name = "model",
    srcs = [
        "assembly.cc",
        "custom_ops.cc",
        "custom_ops.h",
        "model.cc",
        "session.cc",
        "signature.cc",
    ],
    hdrs = [
        "assembly.h",
        "custom_op.h",
        "model.h",
        "session.h",
        "signature.h",
    ],
    implementation_deps = [
        ":precision_names",
        "//config:onednn",
        "//core/formats:onnx",
        "//core/op_sets",
        "//core/ops/standard",
        "//core/threading:scheduler",
        "//kernels/onednn",
        "//kernels/onednn:interface",
        "//kernels/stock",
    ],
    visibility = [
        "//core/eager:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//core/executor",
        "//core/plan:report",
        "//core/tuning",
    ],
)

cc_library(
    name = "tune",
    srcs = ["tune.cc"],
    hdrs = ["tune.h"],
    implementation_deps = [
        ":model",
        "//core/formats:onnx",
    ],
    visibility = [
        "//bench:__pkg__",
        "//cli:__pkg__",
    ],
    deps = [
        ":session",
        "//core/tuning",
    ],
)

cc_library(
    name = "info",
    srcs = ["info.cc"],
    hdrs = ["info.h"],
    implementation_deps = [
        ":model",
        "//config:onednn",
        "//core/simd",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//config:feature",
        "//core/tensor",
        "//core/threading",
    ],
)
