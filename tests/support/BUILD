load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

exports_files(["pytest.sh"])

cc_library(
    name = "support",
    testonly = True,
    srcs = ["graphs.cc"],
    hdrs = ["graphs.h"],
    implementation_deps = [
        "//config:onednn",
        "//core/simd",
    ],
    deps = [
        "//core/session:model",
        "//third_party:googletest",
    ],
)
