load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

# What any op's definition is made of. The definitions themselves are in the packages below.
cc_library(
    name = "ops",
    srcs = [
        "compose.cc",
        "definition.cc",
        "elementwise.cc",
        "operand.cc",
        "registry.cc",
        "typed_node.cc",
    ],
    hdrs = [
        "compact.h",
        "compose.h",
        "definition.h",
        "elementwise.h",
        "epilogue.h",
        "graph_writer.h",
        "operand.h",
        "parameters.h",
        "registry.h",
        "restride.h",
        "typed_node.h",
    ],
    implementation_deps = ["//core/weights"],
    deps = [
        ":clamp",
        "//core/elementwise",
        "//core/graph",
    ],
)

cc_library(
    name = "clamp",
    hdrs = ["clamp.h"],
)

cc_library(
    name = "tests",
    testonly = True,
    srcs = ["definition_test.cc"],
    visibility = ["//tests/units:__pkg__"],
    deps = [
        ":ops",
        "//third_party:googletest",
    ],
    alwayslink = True,
)
