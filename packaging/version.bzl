"""The version of the archive, the C library and the Python package."""

visibility("//...")

VERSION = "0.1.0"
