load("@rules_cc//cc:defs.bzl", "cc_library")

# Measured times in place of estimates: taking them, keeping them in a file, and placing by them.
cc_library(
    name = "tuning",
    srcs = [
        "explorer.cc",
        "timings.cc",
        "tuning_file.cc",
    ],
    hdrs = [
        "explorer.h",
        "timings.h",
        "tuning_file.h",
    ],
    implementation_deps = [
        "//core/formats:file",
        "//third_party:json",
    ],
    visibility = [
        "//core/session:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = ["//core/planner"],
)
