load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "fourier",
    srcs = [
        "fft.h",
        "fourier.cc",
    ],
    hdrs = ["fourier.h"],
    implementation_deps = [
        "//core/ops/standard",
        "//third_party:eigen_fft",
    ],
    visibility = ["//kernels/stock:__subpackages__"],
    deps = ["//core/backend"],
)
