#!/usr/bin/env bash
# Runs pytest from the pinned Python, in a test's runfiles.
exec ../sluice_python/python -B -m pytest -q -p no:cacheprovider --import-mode=prepend "$@"
