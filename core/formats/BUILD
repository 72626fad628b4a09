load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    deps = ["//core/error"],
)

cc_library(
    name = "onnx",
    srcs = [
        "onnx_declarations.cc",
        "onnx_graph.cc",
        "onnx_proto.h",
        "onnx_reader.cc",
        "onnx_tensor.cc",
    ],
    hdrs = ["onnx_reader.h"],
    # Protobuf's types must keep the layouts that the prebuilt library has.
    copts = [
        "-fno-sanitize=thread",
        "-DNDEBUG",
    ],
    implementation_deps = [
        ":file",
        "//core/elementwise",
        "//core/elementwise:narrow",
        "//third_party:onnx",
    ],
    deps = ["//core/graph"],
)

cc_library(
    name = "named_tensors",
    hdrs = ["named_tensors.h"],
    deps = ["//core/tensor"],
)

cc_library(
    name = "numpy",
    srcs = [
        "npy.cc",
        "npz.cc",
    ],
    hdrs = [
        "npy.h",
        "npz.h",
    ],
    implementation_deps = [
        "//core/elementwise",
        "//third_party:zip",
    ],
    deps = [
        ":named_tensors",
        "//core/tensor",
    ],
)

cc_library(
    name = "tensor_files",
    srcs = ["tensor_files.cc"],
    hdrs = ["tensor_files.h"],
    implementation_deps = [
        ":file",
        ":numpy",
        ":onnx",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":named_tensors",
        "//core/tensor",
    ],
)

cc_test(
    name = "formats_test",
    size = "small",
    srcs = [
        "file_test.cc",
        "npy_test.cc",
        "npz_test.cc",
        "onnx_reader_test.cc",
        "onnx_tensor_test.cc",
        "testing.h",
    ],
    deps = [
        ":file",
        ":numpy",
        ":onnx",
        ":tensor_files",
        "//core/error",
        "//third_party:googletest_main",
    ],
)
