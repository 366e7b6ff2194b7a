# Tests on each system, and builds the program and the libraries for it. `.ci/run` has the other checks.
name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: "0"
  CARGO_PROFILE_DEV_DEBUG: "false"
  CARGO_TERM_COLOR: always

jobs:
  test:
    name: Test on ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          rustup default stable
      # The corpus is among the tests, so each system must give the recorded hashes.
      - name: Test
        run: cargo test --locked --workspace --no-fail-fast

  build:
    name: Build for ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest runner, since a program needs a C library as new as the one it was built with.
          - { name: linux-x86_64, runner: ubuntu-22.04, program: phalanx, prefix: lib, suffix: so }
          - { name: windows-x86_64, runner: windows-2025, program: phalanx.exe, prefix: "", suffix: dll }
          - { name: macos-arm64, runner: macos-15, program: phalanx, prefix: lib, suffix: dylib }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      PROGRAM: target/release/${{ matrix.program }}
      C_LIBRARY: bindings/target/release/${{ matrix.prefix }}phalanx_c.${{ matrix.suffix }}
      GODOT_LIBRARY: bindings/target/release/${{ matrix.prefix }}phalanx_godot.${{ matrix.suffix }}
      # A player's machine may lack the runtime of Visual C++.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          rustup default stable
      - name: Build the program
        run: cargo build --locked --release --bin phalanx
      - name: Verify recorded matches with it
        run: '"$PROGRAM" replay verify tests/corpus/replays/standard tests/corpus/replays/scripts'
      - name: Build the libraries
        run: cargo build --locked --release --manifest-path bindings/Cargo.toml -p phalanx-c -p phalanx-godot
      # An artifact loses the modes of its files, which an archive keeps.
      - name: Pack
        run: |
          mkdir -p dist/phalanx/{bin,include,lib}
          cp LICENSE-APACHE LICENSE-MIT dist/phalanx
          cp "$PROGRAM" dist/phalanx/bin
          cp bindings/c/include/phalanx.h dist/phalanx/include
          cp "$C_LIBRARY" "$GODOT_LIBRARY" dist/phalanx/lib
          if [[ $RUNNER_OS == Windows ]]; then
            cp "$C_LIBRARY.lib" dist/phalanx/lib
          fi
          tar -C dist -czf dist/phalanx-${{ matrix.name }}.tar.gz phalanx
      - uses: actions/upload-artifact@v6
        with:
          name: phalanx-${{ matrix.name }}
          path: dist/*.tar.gz
          if-no-files-found: error
