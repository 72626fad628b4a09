load("//config/private:flag.bzl", "choice_flag")
load("//packaging:bundle.bzl", "NO_SANITIZERS", "bundle")

# nanobind can use the stable ABI from Python 3.12, so 3.11 needs a build of its own.
choice_flag(
    name = "abi",
    build_setting_default = "cp311",
    choices = [
        "cp311",
        "abi3",
    ],
)

config_setting(
    name = "abi3",
    flag_values = {":abi": "abi3"},
    visibility = ["//python/core:__pkg__"],
)

filegroup(
    name = "sources",
    srcs = glob(["sluice/*"]),
)

filegroup(
    name = "onnxruntime_sources",
    srcs = glob(["sluice/onnxruntime/*"]),
)

filegroup(
    name = "onnxruntime_capi_sources",
    srcs = glob(["sluice/onnxruntime/capi/*"]),
)

# The folder that a wheel installs.
bundle(
    name = "package",
    binaries = {
        "//cli:sluice": "bin",
        "//python/core:_core.so": ".",
    },
    compiled_in = [
        "cli11",
        "eigen",
        "nanobind",
        "nlohmann_json",
    ],
    files = {
        ":onnxruntime_capi_sources": "onnxruntime/capi",
        ":onnxruntime_sources": "onnxruntime",
        ":sources": ".",
    },
    libraries = "lib",
    licenses_in = "licenses",
    root = "site/sluice",
    tags = ["manual"],
    target_compatible_with = NO_SANITIZERS,
    visibility = ["//tests/python:__pkg__"],
)
