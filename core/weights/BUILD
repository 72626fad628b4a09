load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "weights",
    srcs = [
        "huge_pages.cc",
        "weight_store.cc",
    ],
    hdrs = [
        "huge_pages.h",
        "packing.h",
        "weight_store.h",
    ],
    visibility = [
        "//core:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//core/tensor:internal",
        "//core/threading:team",
    ],
)

cc_library(
    name = "tests",
    testonly = True,
    srcs = ["weight_store_test.cc"],
    visibility = ["//tests/units:__pkg__"],
    deps = [
        ":weights",
        "//third_party:googletest",
    ],
    alwayslink = True,
)
