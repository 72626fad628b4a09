load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = [
    "//capi:__pkg__",
    "//cli:__pkg__",
])

cc_library(
    name = "json",
    hdrs = ["json.h"],
    deps = ["//third_party:json"],
)

cc_library(
    name = "reports",
    srcs = ["reports.cc"],
    hdrs = ["reports.h"],
    implementation_deps = [":json"],
    deps = [
        "//core/session",
        "//core/session:info",
    ],
)
