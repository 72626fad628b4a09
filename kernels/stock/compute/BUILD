load("@rules_cc//cc:defs.bzl", "cc_library")

# The heavy loops behind the stock kernels, compiled once for each instruction set.
cc_library(
    name = "compute",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    implementation_deps = ["//core/simd"],
    visibility = ["//kernels:__subpackages__"],
    deps = ["//kernels/geometry"],
)
