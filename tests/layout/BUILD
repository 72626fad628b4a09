load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

# The public headers, as consumers with different macros see them.
[
    cc_library(
        name = name,
        testonly = True,
        srcs = ["sizes.cc"],
        copts = ["-DSIZES=" + name] + copts,
        deps = [
            "//core/eager",
            "//core/session",
            "//core/session:info",
        ],
    )
    for name, copts in {
        "PlainSizes": [],
        "SizesWithMacros": [
            "-DINTEL_MKL",
            "-DENABLE_MKL",
            "-DENABLE_ONEDNN_OPENMP",
            "-DEIGEN_USE_THREADS",
            "-UNDEBUG",
        ],
    }.items()
]

cc_test(
    name = "layout_test",
    size = "small",
    srcs = ["layout_test.cc"],
    deps = [
        ":PlainSizes",
        ":SizesWithMacros",
        "//third_party:googletest_main",
    ],
)
