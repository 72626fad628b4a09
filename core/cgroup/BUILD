load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "cgroup",
    srcs = ["cgroup.cc"],
    hdrs = ["cgroup.h"],
    implementation_deps = ["//third_party:abseil"],
    visibility = ["//core:__subpackages__"],
)
