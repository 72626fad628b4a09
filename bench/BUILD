load("@rules_cc//cc:defs.bzl", "cc_binary")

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
        "//cli:timing",
        "//core/error",
        "//core/formats:tensor_files",
        "//core/session",
        "//third_party:json",
    ],
)
