name: Release checks

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # The Debian check mounts /proc in a root of its own.
    container: {image: "debian:12", options: --privileged}
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        check: [debian, conda, sanitizers, benchmarks]
    steps:
      - run: |
          apt-get update
          apt-get install -y --no-install-recommends bzip2 ca-certificates curl git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
      - if: matrix.check == 'conda'
        uses: mamba-org/setup-micromamba@v2
      - run: tests/release/run ${{ matrix.check }}
