load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "report",
    hdrs = ["report.h"],
    deps = ["//core/tensor"],
)

cc_library(
    name = "plan",
    srcs = [
        "arena.cc",
        "evaluate.cc",
        "evaluate.h",
        "lower.cc",
        "placement.cc",
        "placement.h",
        "plan.cc",
        "schedule.cc",
        "schedule.h",
        "specializer.cc",
        "typed_graph.cc",
    ],
    hdrs = [
        "arena.h",
        "environment.h",
        "lower.h",
        "plan.h",
        "specializer.h",
        "typed_graph.h",
    ],
    deps = [
        ":report",
        "//core/registry",
        "//core/threading",
    ],
)
