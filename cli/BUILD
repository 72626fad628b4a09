load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

cc_binary(
    name = "sluice",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["*_test.cc"],
    ),
    visibility = ["//visibility:public"],
    deps = [
        ":timing",
        "//config:feature",
        "//core/elementwise",
        "//core/formats:file",
        "//core/formats:tensor_files",
        "//core/json",
        "//core/json:reports",
        "//core/session",
        "//core/session:info",
        "//core/session:precision_names",
        "//core/session:tune",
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

cc_test(
    name = "crossover_test",
    size = "small",
    srcs = [
        "crossover.h",
        "crossover_test.cc",
    ],
    deps = ["//third_party:googletest_main"],
)
