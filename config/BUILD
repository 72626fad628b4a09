load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load(":feature.bzl", "feature_targets")
load(":onednn.bzl", "ONEDNN")

feature_targets(feature = ONEDNN)

cc_library(
    name = "feature",
    srcs = ["feature.cc"],
    hdrs = ["feature.h"],
    visibility = ["//visibility:public"],
    deps = ["//third_party:abseil"],
)

cc_library(
    name = "matrix_main",
    testonly = True,
    srcs = ["matrix_main.cc"],
    hdrs = ["matrix_main.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":feature",
        "//third_party:googletest",
    ],
)

cc_test(
    name = "feature_test",
    size = "small",
    srcs = ["feature_test.cc"],
    deps = [
        ":feature",
        "//third_party:googletest_main",
    ],
)
