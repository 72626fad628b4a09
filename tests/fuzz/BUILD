load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

FUZZERS = {
    "model": [
        "//core/formats:onnx",
        "//core/session:model",
    ],
    "npy": ["//core/formats:numpy"],
    "npz": ["//core/formats:numpy"],
}

# Every build compiles and lints these; tools/fuzz links them with libFuzzer.
[
    cc_library(
        name = name,
        srcs = [name + "_fuzzer.cc"],
        deps = deps + ["//core/error"],
        alwayslink = True,
    )
    for name, deps in FUZZERS.items()
]

[
    cc_binary(
        name = name + "_fuzzer",
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [name],
    )
    for name in FUZZERS
]

filegroup(
    name = "fuzzers",
    srcs = [name + "_fuzzer" for name in FUZZERS],
    tags = ["manual"],
)
