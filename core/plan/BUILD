load("@rules_cc//cc:defs.bzl", "cc_library")

# A header of the session layer, at the path that its users include.
cc_library(
    name = "report",
    hdrs = ["report.h"],
    visibility = [
        "//core/eager:__pkg__",
        "//core/session:__pkg__",
    ],
    deps = [
        "//core/planner:report",
        "//core/session:placement",
    ],
)
