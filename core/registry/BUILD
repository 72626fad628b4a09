load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "registry",
    srcs = [
        "huge_pages.cc",
        "kernel.cc",
        "op.cc",
        "registry.cc",
        "weight_cache.cc",
    ],
    hdrs = [
        "expander.h",
        "huge_pages.h",
        "kernel.h",
        "op.h",
        "registry.h",
        "weight_cache.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        "//core/elementwise",
        "//core/graph",
    ],
)
