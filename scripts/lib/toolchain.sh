# shellcheck shell=sh disable=SC2030,SC2031,SC2034,SC2154
# The cross targets: each one's compiler, and libuv, zlib and libffi built with it.

. scripts/lib/optional.sh

cross_targets="windows-x86_64 linux-x86_64-musl linux-i686 linux-aarch64 linux-s390x linux-powerpc
freebsd-x86_64 netbsd-x86_64 macos-aarch64 wasm32"
zig_version=0.15.2

# Sets `host` (the triple for configure), `packages`, `options` for Lang's configure, and `cc` or else `zig_target`.
describe_target() {
    cc='' zig_target='' packages='' options='' pic=''
    case $1 in
    windows-x86_64) host=x86_64-w64-mingw32 cc=$host-gcc packages=gcc-mingw-w64-x86-64-win32 ;;
    linux-x86_64-musl) host=x86_64-linux-musl cc=musl-gcc packages=musl-tools ;;
    linux-i686) describe_gnu i686 i386 ;;
    linux-aarch64) describe_gnu aarch64 arm64 ;;
    linux-s390x) describe_gnu s390x s390x ;;
    linux-powerpc) describe_gnu powerpc powerpc ;;
    freebsd-x86_64) host=x86_64-unknown-freebsd14 zig_target=x86_64-freebsd ;;
    netbsd-x86_64) host=x86_64-unknown-netbsd zig_target=x86_64-netbsd ;;
    macos-aarch64) host=aarch64-apple-darwin zig_target=aarch64-macos ;;
    wasm32) host=wasm32-wasi zig_target=wasm32-wasi options=--disable-jit ;;
    *) return 1 ;;
    esac
    [ "$1" = wasm32 ] || packages="$packages $source_packages"
    case $1 in windows-* | *-musl) packages="$packages $optional_packages" ;; esac
    case $1 in linux-*) options=--enable-static-commands ;; esac
    # scripts/package links a shared library from these objects. The other compilers' defaults allow that.
    case $1 in *-musl | *bsd-*) pic=yes options="$options --with-pic" ;; esac
}

# describe_gnu CPU DEBIAN-ARCHITECTURE
describe_gnu() {
    host=$1-linux-gnu
    cc=$host-gcc
    packages="gcc-$host libc6-dev-$2-cross"
}

# once FOLDER COMMAND...: fills FOLDER, unless a run from any checkout has finished doing so.
once() (
    made=$1
    shift
    mkdir -p "$cache"
    exec 9>"$made.lock"
    flock 9
    [ ! -f "$made/.complete" ] || exit 0
    rm -rf "$made"
    "$@" 9>&-
    : >"$made/.complete"
)

install_zig() {
    have micromamba || die "$target is built with zig $zig_version. Put that on PATH; or install micromamba,
with which this script gets it from conda-forge; or name only targets for Windows and Linux."
    say "installing zig $zig_version"
    logged "$cache/zig.log" micromamba create -y -p "$made" --override-channels -c conda-forge "zig=$zig_version"
}

# Sets `cc`, `ar` and `ranlib` for `target`, whose packages are installed. It fetches zig if that is needed.
find_compiler() {
    if [ -n "$zig_target" ]; then
        zig=zig
        if [ "$(zig version 2>/dev/null)" != "$zig_version" ]; then
            once "$cache/zig-$zig_version" install_zig
            zig=$cache/zig-$zig_version/bin/zig
        fi
        cc="$zig cc -target $zig_target" ar="$zig ar" ranlib="$zig ranlib"
    elif have "$host-ar"; then
        ar=$host-ar ranlib=$host-ranlib
    else
        ar=ar ranlib=ranlib
    fi
}

private_apt() {
    apt-get -q -o "Dir::Etc::SourceList=$made/apt/sources.list" -o "Dir::Etc::SourceParts=$made/apt/parts" \
        -o "Dir::State::Lists=$made/apt/lists" -o "Dir::Cache=$made/apt/cache" "$@"
}

# Prints a deb-src line for the free part of this machine's release, from its own apt sources.
release_sources() {
    codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    parts=main
    ! grep -q '^ID.*ubuntu' /etc/os-release || parts="main universe"
    apt-get indextargets --no-release-info --format "deb-src \$(REPO_URI) \$(RELEASE) $parts" \
        "Release: $codename" "Component: main" "Identifier: Packages" | head -n 1
}

# unpack_sources PACKAGE...: unpacks the distribution's source packages into folders of those names, leaving the
# machine's apt settings alone.
unpack_sources() {
    have apt-get || die "the libraries of a cross target come from Debian's source packages, which needs apt"
    install_packages "$source_packages"
    say "fetching the sources of $*"
    mkdir -p "$made/apt/parts" "$made/apt/lists/partial" "$made/apt/cache/archives/partial"
    release_sources >"$made/apt/sources.list"
    cd "$made" || exit
    logged "$made/update.log" private_apt update
    logged "$made/source.log" private_apt source --only-source "$@"
    for package; do
        mv "$package"-*/ "$package"
    done
    rm -r apt
}

fetch_sources() {
    unpack_sources libuv1 zlib libffi
    mv libuv1 libuv
    logged "$made/libuv.log" libuv/autogen.sh
    logged "$made/libffi.log" autoreconf --install libffi
}

use_compiler() {
    export CC="$cc" AR="$ar" RANLIB="$ranlib" CFLAGS="-Os"
    # Unused functions can then be dropped; MinGW's linker would keep them, and pad each one.
    [ "$target" = windows-x86_64 ] || CFLAGS="$CFLAGS -ffunction-sections -fdata-sections"
    [ "$target" != linux-x86_64-musl ] || CFLAGS="$CFLAGS -fno-asynchronous-unwind-tables"
    [ -z "$pic" ] || CFLAGS="$CFLAGS -fPIC -fno-semantic-interposition"
}

# build_library NAME CONFIGURE-ARGUMENT...
build_library() (
    name=$1
    shift
    mkdir -p "$made/work/$name"
    cd "$made/work/$name" || exit
    logged "$made/$name-configure.log" "$cache/sources/$name/configure" --prefix="$made" "$@"
    logged "$made/$name-make.log" "$make" -j "$jobs" install
)

build_libraries() {
    mkdir -p "$made/include"
    cp "$(pkg-config --variable=includedir libxxhash)/xxhash.h" "$made/include"
    [ "$target" != wasm32 ] || return 0
    once "$cache/sources" fetch_sources
    say "building libuv, zlib and libffi for $target"
    use_compiler
    set -- --host="$host" --build="$(gcc -dumpmachine)" --disable-shared --disable-dependency-tracking
    build_library libuv "$@"
    # LLVM's assembler for Mach-O rejects the unwind directives of libffi 3.4.4.
    [ "$target" != macos-aarch64 ] || set -- "$@" gcc_cv_as_cfi_pseudo_op=no
    build_library libffi "$@" --disable-docs --disable-multi-os-directory --disable-exec-static-tramp
    # Given Darwin's name, zlib's configure would call Apple's libtool.
    export CHOST="${host%-apple-darwin}" CFLAGS="$CFLAGS -O2"
    # zlib 1.2.13 takes a current macOS SDK for classic Mac OS, and would define fdopen away.
    [ "$target" != macos-aarch64 ] || CFLAGS="$CFLAGS -Dfdopen=fdopen"
    build_library zlib --static
    rm -r "$made/work"
}

# Installs the packages and compilers of all the targets at once, so that nothing is found missing after a long build.
install_for_targets() {
    wanted=$build_packages
    for target; do
        describe_target "$target"
        wanted="$wanted $packages"
    done
    install_packages "$wanted"
    for target; do
        describe_target "$target"
        find_compiler
    done
}

# Makes all that building `target` needs, and sets `prefix` to where its libraries are, and `package_path` for
# pkg-config.
prepare_target() {
    find_compiler
    prefix=$cache/$target${pic:+-pic}
    once "$prefix" build_libraries
    package_path=$prefix/lib/pkgconfig
    case $target in
    windows-x86_64 | linux-x86_64-musl)
        once "$prefix-optional" build_optional_libraries
        package_path=$package_path:$prefix-optional/lib/pkgconfig
        options="$options --with-libcurl --with-libarchive --with-libsodium --with-utf8proc"
        ;;
    esac
}
