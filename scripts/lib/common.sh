# shellcheck shell=sh disable=SC2034
# What the scripts share. Each one changes to the top of the checkout, then reads this file.

. scripts/lib/packages.sh

root=$(pwd)
# Toolchains and cross-built libraries, shared by every checkout.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lang-build
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
make=${MAKE:-make}
# configure and libtool would choose bash, under which they take much longer than under dash.
export CONFIG_SHELL="${CONFIG_SHELL:-/bin/sh}"

say() {
    printf '== %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# Prints the comment at the top of the running script, and ends it with the given status.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$root/scripts/${0##*/}"
    exit "$1"
}

# logged FILE COMMAND...: keeps the command's output in FILE, and shows its end only if the command fails.
logged() {
    log=$1
    shift
    mkdir -p "$(dirname "$log")"
    "$@" >"$log" 2>&1 || {
        tail -n 60 "$log" >&2
        die "failed: $*; the full output is in $log"
    }
}

apt_get() {
    set -- env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600 "$@"
    if [ "$(id -u)" = 0 ]; then
        "$@"
    else
        sudo "$@"
    fi
}

# Installs those packages that are missing. Each argument may list several.
# On a system without apt it does nothing, and configure names what it cannot find.
install_packages() {
    have apt-get || return 0
    missing=
    # shellcheck disable=SC2048
    for package in $*; do
        case "$missing " in *" $package "*) continue ;; esac
        case $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) in
        installed*) ;;
        *) missing="$missing $package" ;;
        esac
    done
    [ -n "$missing" ] || return 0
    if [ "$(id -u)" != 0 ]; then
        # A user who has the command sudo may still lack the right to use it.
        { have sudo && sudo -p 'Some packages are missing. To install them, give sudo the password of %p: ' true; } ||
            die "some packages are missing. Have root run this, then try again:
apt-get update && apt-get install --no-install-recommends$missing"
    fi
    say "installing$missing"
    # One unreachable source fails the update, though the others may have all that is needed.
    apt_get update >/dev/null 2>&1 || true
    # shellcheck disable=SC2086
    logged "$root/build/apt.log" apt_get install -y --no-install-recommends $missing
}

# Installs the tools that package.json names, and Node if there is none.
install_node_modules() {
    have npm || install_packages nodejs npm
    [ -n "$(find node_modules/.package-lock.json -newer package-lock.json 2>/dev/null)" ] ||
        logged "$root/build/npm.log" npm ci --no-audit --no-fund
}

# Puts go and gofmt on PATH, or fails. Debian's Go is too old for the host, so this takes conda-forge's.
need_go() {
    go version 2>/dev/null | grep -Eq 'go1\.(2[1-9]|[3-9][0-9])' && return
    if [ ! -x "$cache/go/bin/go" ]; then
        have micromamba || return
        say "installing Go"
        logged "$root/build/go.log" micromamba create -y -p "$cache/go" -c conda-forge go-nocgo=1.26
    fi
    PATH=$cache/go/bin:$PATH
}

# The same for gopls too.
need_gopls() {
    need_go || return
    have gopls && return
    if [ ! -x "$cache/gopls/bin/gopls" ]; then
        have micromamba || return
        say "installing gopls"
        logged "$root/build/gopls.log" micromamba create -y -p "$cache/gopls" -c conda-forge gopls
    fi
    PATH=$cache/gopls/bin:$PATH
}

# Puts rustc, rustfmt and clippy-driver on PATH, or fails.
need_rust() {
    rustfmt --version >/dev/null 2>&1 && clippy-driver --version >/dev/null 2>&1 && return
    install_packages "$rust_packages"
    PATH=/usr/bin:$PATH
    have clippy-driver
}

need_cargo() {
    cargo --version >/dev/null 2>&1 && return
    install_packages "$rust_packages"
    PATH=/usr/bin:$PATH
    have cargo
}

# conda-forge's Go names no C compiler, and has cgo off.
need_cgo() {
    need_go && export CGO_ENABLED=1 CC="${CC:-cc}"
}

need_ruby() {
    have ruby || install_packages ruby
    have ruby
}

# Puts javac on PATH and sets `jna` to the path of jna.jar, or fails.
need_java() {
    jna=${JNA_JAR:-/usr/share/java/jna.jar}
    have javac || install_packages default-jdk-headless
    [ -f "$jna" ] || install_packages libjna-java
    have javac && [ -f "$jna" ]
}

# configure_in NAME ARGUMENT...: configures build/NAME, unless that was last done with the same arguments.
configure_in() {
    folder=$root/build/$1
    shift
    if [ ! -f configure ] || [ ! -f Makefile.in ]; then
        logged "$root/build/autoreconf.log" autoreconf --install
    fi
    if [ ! -f "$folder/Makefile" ] || [ "$(cat "$folder/arguments" 2>/dev/null)" != "$*" ]; then
        say "a first build takes some minutes; its output goes to ${folder#"$root"/}/*.log"
        rm -rf "$folder"
        mkdir -p "$folder"
        (cd "$folder" && logged "$folder/configure.log" ../../configure "$@")
        printf '%s\n' "$*" >"$folder/arguments"
    fi
}

# make_in NAME [GOAL]...
make_in() {
    folder=$root/build/$1
    shift
    logged "$folder/make.log" "$make" -C "$folder" -j "$jobs" "$@"
}

# build_native [GOAL]...
build_native() {
    install_packages "$build_packages"
    say "building ${*:-the commands} in build/native"
    configure_in native
    make_in native "$@"
}
