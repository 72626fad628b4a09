load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "text",
    srcs = [
        "ngrams.cc",
        "text.cc",
    ],
    hdrs = [
        "ngrams.h",
        "text.h",
        "unicode.h",
    ],
    visibility = [
        "//core/op_sets:__pkg__",
        "//kernels/stock/text:__pkg__",
    ],
    deps = [
        "//core/ops",
        "//third_party:re2",
        "//third_party:utf8proc",
    ],
)
