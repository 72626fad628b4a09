load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

# The Python scripts here build and drive these.

cc_binary(
    name = "load",
    srcs = ["load.cc"],
    deps = [
        "//cli:timing",
        "//core/error",
        "//core/session",
    ],
)

cc_binary(
    name = "elementwise_worker",
    srcs = ["elementwise_worker.cc"],
    deps = [
        "//cli:timing",
        "//core/eager",
        "//core/error",
        "//core/threading",
        "//third_party:json",
    ],
)

cc_binary(
    name = "model_worker",
    srcs = ["model_worker.cc"],
    deps = [
        ":cpu_cap",
        "//cli:timing",
        "//core/error",
        "//core/formats:tensor_files",
        "//core/session",
        "//core/session:precision_names",
        "//third_party:json",
    ],
)

cc_binary(
    name = "rates_worker",
    srcs = ["rates_worker.cc"],
    deps = [
        ":cpu_cap",
        "//core/formats:tensor_files",
        "//core/session:tune",
        "//third_party:json",
    ],
)

cc_library(
    name = "cpu_cap",
    hdrs = ["cpu_cap.h"],
    deps = ["//core/simd"],
)
