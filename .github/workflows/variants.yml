name: variants

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  describe:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.describe.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - id: describe
        run: |
          matrix=$(tools/bazel run //config:describe -- --json)
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"

  variant:
    name: ${{ matrix.name }}
    needs: describe
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.describe.outputs.matrix).builds }}
    env:
      SLUICE_VARIANT: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/sluice/actions
          key: actions-${{ matrix.name }}-${{ github.sha }}
          restore-keys: actions-${{ matrix.name }}-

      - name: Test on both sides of the switch
        run: tools/bazel test --config="$SLUICE_VARIANT" //...
      - name: Build the archive and the wheel
        run: |
          tools/bazel build --config="$SLUICE_VARIANT" //:dist
          pip wheel --no-deps --wheel-dir "$RUNNER_TEMP/packages" .
          cp bazel-bin/sluice-*.tar.gz "$RUNNER_TEMP/packages"
      - name: Try the wheel
        run: |
          pip install "$RUNNER_TEMP"/packages/*.whl
          python -c "import sluice; sluice.Session('examples/digits/digits.onnx')"
          sluice run examples/digits/digits.onnx -i examples/digits/seven.npy
      - uses: actions/upload-artifact@v4
        with:
          name: sluice-${{ matrix.name }}
          path: ${{ runner.temp }}/packages
