# shellcheck shell=sh
# Checks a release, from the top of the checkout.
set -eu
. scripts/lib/common.sh

# distcheck stands in for the least capable system too: BSD make, no computed goto and no JIT.
make=bmake
export MAKE=bmake TESTFLAGS="--jobs $jobs language/"
configure_in dist
rm -f build/dist/lang-*.tar.gz
make_in dist distcheck \
    DISTCHECK_CONFIGURE_FLAGS="--enable-switch-dispatch --disable-jit --enable-werror --disable-shared CFLAGS=-O0"

# What is installed must work once its sources and its build are gone.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xzf build/dist/lang-*.tar.gz -C "$work"
(
    cd "$work"/lang-*
    export MAKE=make
    logged "$work/configure.log" ./configure --disable-dependency-tracking CFLAGS=-O0
    logged "$work/make.log" make -j "$jobs"
    # As the README does it.
    logged "$work/install.log" make install-strip prefix="$work/prefix"
)
rm -r "$work"/lang-*
LANG_TEST_PREFIX=$work/prefix tests/run --jobs "$jobs" test_installed.py
