load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "executor",
    srcs = [
        "executor.cc",
        "plan_cache.cc",
        "stages.cc",
    ],
    hdrs = [
        "executor.h",
        "plan_cache.h",
        "stages.h",
    ],
    visibility = [
        "//core/session:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//core/passes",
        "//core/planner",
    ],
)
