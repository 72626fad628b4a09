load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "standard",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    implementation_deps = ["//core/elementwise:narrow"],
    deps = [
        "//core/ops",
        "//core/reduction",
    ],
)
