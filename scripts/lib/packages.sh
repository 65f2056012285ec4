# shellcheck shell=sh disable=SC2034
# The Debian packages that the scripts install, by purpose.

# Only the tests use MPFR, but configure must find it, and scripts/demo configures the build that they share.
build_packages="autoconf automake gcc libarchive-dev libc6-dev libffi-dev libmpfr-dev libsodium-dev libtool
libutf8proc-dev libuv1-dev libxxhash-dev make pkg-config zlib1g-dev"
# libcurl's headers come in three packages, of which a machine can have only one.
pkg-config --exists libcurl 2>/dev/null || build_packages="$build_packages libcurl4-openssl-dev"
# HTTPS checks certificates against this store, and the REPL edits lines with libedit.
build_packages="$build_packages ca-certificates libedit2"

# A minimal system knows no `localhost` until it has netbase.
test_packages="
    0install-core
    bzip2
    git
    libarchive-tools
    libsqlite3-dev
    locales
    minisign
    neovim
    netbase
    openssl
    patch
    python3
    strace
    unzip
    xz-utils
    zip
    zstd
"

# What only scripts/test --all needs, besides the cross compilers that scripts/cross names.
# The preloader reserves the addresses that Wine needs, on which the kernel may otherwise put its heap.
full_test_packages="
    bmake
    chromium
    firefox-esr
    fish
    clang
    libclang-rt-dev
    libjna-java
    libz-mingw-w64
    osslsigncode
    python3-setuptools
    python3-venv
    python3-wheel
    qemu-user
    ruby
    valgrind
    wine
    wine64
    wine64-preloader
    zsh
"

lint_packages="checkstyle clang clang-format clang-tidy flake8 liblua5.4-dev mandoc mypy rubocop shellcheck"
# For the Rust host and the benchmarks' peers, on a machine that has no Rust. Those without `web` are too old.
rust_packages="cargo-web rust-web-clippy rustc-web rustfmt-web"

# For unpacking the source packages of a cross target's libraries, and making their configure scripts.
source_packages="dpkg-dev libltdl-dev"
# For building the optional libraries from those.
optional_packages="cmake ninja-build"
