load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//core:above_the_planner"])

cc_library(
    name = "report",
    hdrs = ["report.h"],
    deps = ["//core/tensor"],
)

cc_library(
    name = "planner",
    srcs = [
        "arena.cc",
        "evaluate.cc",
        "fold_memo.cc",
        "lower.cc",
        "making.cc",
        "making.h",
        "narrow_values.cc",
        "narrow_values.h",
        "not_null.h",
        "placement.cc",
        "plan.cc",
        "reporting.cc",
        "reporting.h",
        "schedule.cc",
        "specializer.cc",
        "typed_graph.cc",
    ],
    hdrs = [
        "arena.h",
        "environment.h",
        "evaluate.h",
        "fold_memo.h",
        "lower.h",
        "placement.h",
        "plan.h",
        "schedule.h",
        "specializer.h",
        "steering.h",
        "typed_graph.h",
    ],
    deps = [
        ":report",
        "//core/backend",
        "//core/threading",
        "//core/threading:scheduler",
    ],
)

cc_library(
    name = "tests",
    testonly = True,
    srcs = [
        "arena_test.cc",
        "placement_test.cc",
    ],
    visibility = ["//tests/units:__pkg__"],
    deps = [
        ":planner",
        "//third_party:googletest",
    ],
    alwayslink = True,
)
