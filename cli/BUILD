load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

cc_binary(
    name = "sluice",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//visibility:public"],
    deps = [
        ":timing",
        "//config:feature",
        "//core/elementwise",
        "//core/formats:file",
        "//core/formats:tensor_files",
        "//core/session",
        "//core/session:info",
        "//core/threading:scheduler",
        "//third_party:cli11",
        "//third_party:json",
    ],
)

cc_library(
    name = "timing",
    hdrs = ["timing.h"],
    visibility = ["//bench:__pkg__"],
)
