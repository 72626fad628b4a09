load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "stock",
    srcs = [
        "rates.cc",
        "rates.h",
        "stock.cc",
    ],
    hdrs = [
        "stock.h",
    ],
    implementation_deps = [
        "//kernels/stock/attention",
        "//kernels/stock/blocks",
        "//kernels/stock/control_flow",
        "//kernels/stock/convolution",
        "//kernels/stock/detection",
        "//kernels/stock/determinant",
        "//kernels/stock/elementwise",
        "//kernels/stock/fourier",
        "//kernels/stock/indexing",
        "//kernels/stock/matmul",
        "//kernels/stock/normalization",
        "//kernels/stock/pooling",
        "//kernels/stock/quantized",
        "//kernels/stock/random",
        "//kernels/stock/recurrent",
        "//kernels/stock/reduction",
        "//kernels/stock/sampling",
        "//kernels/stock/selection",
        "//kernels/stock/sequences",
        "//kernels/stock/strings",
    ],
    visibility = ["//core/session:__pkg__"],
    deps = [
        "//core/backend",
    ],
)
