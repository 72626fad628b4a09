load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "executor",
    srcs = [
        "destinations.cc",
        "destinations.h",
        "executor.cc",
        "plan_cache.cc",
        "request.cc",
        "stages.cc",
        "twins.cc",
        "twins.h",
    ],
    hdrs = [
        "executor.h",
        "plan_cache.h",
        "request.h",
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
