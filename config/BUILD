load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load(":feature.bzl", "feature_targets")
load(":onednn.bzl", "ONEDNN", "ONEDNN_MATRIX")

feature_targets(feature = ONEDNN)

ONEDNN_MATRIX.describe(name = "describe")

cc_library(
    name = "switch",
    srcs = ["switch.cc"],
    hdrs = ["switch.h"],
    visibility = ["//visibility:public"],
)

# The same, for code that has C++20 and the pinned Abseil.
cc_library(
    name = "feature",
    srcs = ["feature.cc"],
    hdrs = ["feature.h"],
    implementation_deps = [":switch"],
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
