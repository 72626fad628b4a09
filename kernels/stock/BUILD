load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "stock",
    srcs = glob(["*.cc"]) + [
        "compose.h",
        "indices.h",
        "interpolation.h",
        "quantization.h",
    ],
    hdrs = ["families.h"],
    implementation_deps = [
        "//core/formats:onnx",
        "//core/reduction",
        "//kernels/stock/compute",
    ],
    visibility = ["//kernels:__pkg__"],
    deps = ["//core/registry"],
)
