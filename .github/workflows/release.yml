# A tag such as v0.1.0 builds `belay` and its wheel for each system, tries them there, and drafts a release with both.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      NAME: belay-${{ github.ref_name }}-${{ matrix.target }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET"
      - run: cargo +1.95 install --locked --path cli --profile dist --target "$TARGET" --root out
      - name: Try it outside the checkout
        run: |
          PATH="$PWD/out/bin:$PATH"
          test "$(belay --version)" = "belay ${GITHUB_REF_NAME#v}"
          cd "$RUNNER_TEMP"
          belay init demo
          cd demo
          belay check --deny-warnings
          belay test
          belay run demo.agent
      - name: Pack
        run: |
          mv out/bin "$NAME"
          cp README.md LICENSE-* "$NAME"
          tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: belay-*.tar.gz

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - uses: PyO3/maturin-action@v1
        with:
          args: --profile dist --out dist
          manylinux: 2_28
          rust-toolchain: "1.95"
      - name: Try it outside the checkout
        run: |
          python -m pip install dist/*.whl pytest
          cd "$RUNNER_TEMP"
          belay init demo
          belay test demo
          python -m pytest demo
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl

  advisories:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2

  release:
    needs: [build, wheels, advisories]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum belay-*.tar.gz belay_*.whl >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes belay-*.tar.gz belay_*.whl SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
