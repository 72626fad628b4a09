load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "error",
    hdrs = ["error.h"],
    visibility = ["//:__subpackages__"],
    deps = ["//third_party:abseil"],
)

cc_library(
    name = "excerpt",
    hdrs = ["excerpt.h"],
    visibility = ["//:__subpackages__"],
    deps = ["//third_party:abseil"],
)
