load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "train",
    srcs = [
        "lent_pool.h",
        "main.cc",
        "mnist.cc",
        "mnist.h",
        "network.cc",
        "network.h",
        "options.cc",
        "options.h",
    ],
    visibility = ["//tests/train:__pkg__"],
    deps = [
        "//config:feature",
        "//core/eager",
        "//core/session:info",
        "//core/threading",
        "@sluice_libs//:zlib",
    ],
)
