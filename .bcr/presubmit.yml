# What the Bazel Central Registry would run on a release.
bcr_test_module:
  module_path: examples/gating
  matrix:
    platform: [debian11, ubuntu2204]
    bazel: [7.x, 8.x, 9.x]
  tasks:
    test:
      name: Test the gating example
      platform: ${{ platform }}
      bazel: ${{ bazel }}
      test_targets: [//...]
