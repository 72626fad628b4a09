exports_files(["README.md"])

filegroup(
    name = "digits",
    srcs = [
        "digits.onnx",
        "seven.npy",
    ],
    visibility = ["//:__subpackages__"],
)
