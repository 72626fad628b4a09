# Shipped in //:dist, and built against it by tools/check-packages.
filegroup(
    name = "sources",
    srcs = [
        "CMakeLists.txt",
        "classify.c",
    ],
    visibility = ["//:__pkg__"],
)
