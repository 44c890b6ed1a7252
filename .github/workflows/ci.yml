name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: make ${{ matrix.targets }}
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        targets: [lint lint-darwin, test-images test, test-linear, test-chart, test-compose test-dist]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # for git describe, and for the test that builds the first release
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/cache@v4
        if: startsWith(matrix.targets, 'lint') || matrix.targets == 'test-chart'
        with:
          path: ~/.cache/muster/tools
          key: tools-${{ matrix.targets }}-${{ hashFiles('Makefile', 'go.mod') }}
      - if: ${{ !startsWith(matrix.targets, 'lint') && matrix.targets != 'test-chart' }}
        run: sudo scripts/apt-install.sh postgresql prometheus
      # Tests that need root or the Redfish captures skip here. .ci/run requires them.
      - run: make ${{ matrix.targets }}

  release:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false
      - run: make dist VERSION="$GITHUB_REF_NAME"
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: >-
          gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
          --notes "The arm64 and macOS archives are only cross-compiled, and have never been run."
