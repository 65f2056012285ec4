name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  # Every cross target, the sanitizers and the linters.
  debian:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates curl git xz-utils
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-go@v5
        with:
          go-version: '1.26'
          cache: false
      - uses: mlugg/setup-zig@v2
        with:
          version: 0.15.2
      - run: .ci/run

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: brew install autoconf automake libtool pkgconf libuv xxhash libarchive libsodium utf8proc
      - run: echo "PKG_CONFIG_PATH=$(brew --prefix libarchive)/lib/pkgconfig" >>"$GITHUB_ENV"
      - run: autoreconf -i && ./configure && make -j3 && make check

  windows:
    runs-on: windows-latest
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          install: git make tar
          pacboy: >-
            autotools:p gcc:p libffi:p libuv:p pkgconf:p python:p xxhash:p zlib:p
            curl-winssl:p libarchive:p libsodium:p libutf8proc:p
      - run: autoreconf -i && ./configure --disable-shared && make -j4 && make check

  # In virtual machines, with each system's own make, sh and compiler.
  bsd:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: freebsd
            version: '14.3'
            install: >-
              sudo pkg install -y autoconf automake libtool pkgconf libuv libffi xxhash python3
              curl libarchive libsodium utf8proc
          - system: netbsd
            version: '10.1'
            install: >-
              sudo pkgin -y install autoconf automake libtool-base pkgconf libuv libffi xxhash python312
              curl libarchive libsodium utf8proc &&
              sudo ln -sf python3.12 /usr/pkg/bin/python3
          - system: openbsd
            version: '7.7'
            install: >-
              sudo pkg_add -I autoconf%2.72 automake%1.17 libtool libuv libffi xxhash python%3
              curl libarchive libsodium libutf8proc &&
              export AUTOCONF_VERSION=2.72 AUTOMAKE_VERSION=1.17
    steps:
      - uses: actions/checkout@v4
      - uses: cross-platform-actions/action@v0.29.0
        with:
          operating_system: ${{ matrix.system }}
          version: ${{ matrix.version }}
          shell: sh
          run: |
            set -e
            ${{ matrix.install }}
            autoreconf -i
            ./configure
            make -j2
            make check
