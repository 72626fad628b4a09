load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "simd",
    srcs = ["isa.cc"],
    hdrs = ["isa.h"],
    textual_hdrs = [
        "math-inl.h",
        "places-inl.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = ["//third_party:highway"],
)

cc_library(
    name = "cpu_class",
    srcs = ["cpu_class.cc"],
    hdrs = ["cpu_class.h"],
    implementation_deps = [
        ":simd",
        "//third_party:abseil",
    ],
    visibility = ["//:__subpackages__"],
)
