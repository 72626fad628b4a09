load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

exports_files([
    "leaks.supp",
    "pytest.sh",
])

# The command's tests pass the file to LeakSanitizer; the C++ tests compile it in.
genrule(
    name = "leaks_literal",
    srcs = ["leaks.supp"],
    outs = ["leaks.inc"],
    cmd = """(echo 'R"('; cat $<; echo ')"') > $@""",
)

cc_library(
    name = "support",
    testonly = True,
    srcs = [
        "graphs.cc",
        "leaks.inc",
    ],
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
