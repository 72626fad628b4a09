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
        "//core/plan:report",
        "//core/tensor",
        "//core/threading",
    ],
)

cc_library(
    name = "model",
    srcs = [
        "custom_registry.cc",
        "executor.cc",
        "model.cc",
        "plan_cache.cc",
        "session.cc",
        "signature.cc",
        "stages.cc",
    ],
    hdrs = [
        "custom_op.h",
        "custom_registry.h",
        "executor.h",
        "model.h",
        "plan_cache.h",
        "session.h",
        "signature.h",
        "stages.h",
    ],
    implementation_deps = [
        "//config:onednn",
        "//core/formats:onnx",
        "//core/passes",
        "//core/threading:scheduler",
        "//kernels",
    ],
    visibility = ["//:__subpackages__"],
    deps = ["//core/plan"],
)

cc_library(
    name = "info",
    srcs = ["info.cc"],
    hdrs = ["info.h"],
    implementation_deps = [
        "//config:onednn",
        "//core/simd",
        "//kernels",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//config:feature",
        "//core/tensor",
        "//core/threading",
    ],
)
