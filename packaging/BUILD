package(default_visibility = ["//:__subpackages__"])

exports_files([
    "bundle.py",
    "sluice.pc.in",
])

filegroup(
    name = "bundler",
    srcs = [
        "bundle.py",
        "elf.py",
        "jar.py",
        "licenses.py",
        "private_libraries.py",
    ],
)

filegroup(
    name = "cmake",
    srcs = [
        "SluiceConfig.cmake",
        "SluiceConfigVersion.cmake.in",
    ],
)

config_setting(
    name = "asan",
    values = {"linkopt": "-fsanitize=address,undefined"},
)

config_setting(
    name = "tsan",
    values = {"linkopt": "-fsanitize=thread"},
)
