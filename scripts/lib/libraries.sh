# shellcheck shell=sh disable=SC2086,SC2154
# liblang as the hosts' packages hold it: one file for each system, which needs only that system's own libraries.
# It is linked from the objects of a finished build, so nothing is compiled again.

# setting NAME: what configure chose for the build in $folder.
setting() {
    sed -n "s/^$1 = *//p" "$folder/Makefile"
}

# The name that scripts/cross would give this machine.
native_target() {
    cpu=$(uname -m | sed 's/amd64/x86_64/; s/arm64/aarch64/')
    case $($(setting CC) -dumpmachine) in
    *-musl) echo "linux-$cpu-musl" ;;
    *-darwin*) echo "macos-$cpu" ;;
    *) echo "$(uname -s | tr '[:upper:]' '[:lower:]')-$cpu" ;;
    esac
}

# use_build TARGET: sets `system`, the name of its library in a package, and what the functions below need.
use_build() {
    folder=$root/build/$1 system=$1
    if [ "$1" = native ]; then
        folder=$native
        [ ! -f "$folder/Makefile" ] || system=$(native_target)
    fi
    [ -f "$folder/.libs/liblang.a" ] || die "$folder has no liblang: run scripts/demo, or scripts/cross for a target"
    cc=$(setting CC)
    exports=$(grep -o 'lang_[a-z_]*(' "$root/host/lang.h" | tr -d '(')
    archives=$folder/.libs/liblang.a system_flags='' folders=''
    for word in $(setting '[A-Z]*_COMMAND_LIBS') $(setting OPTIONAL_LIBS) $(setting SYSTEM_LIBS) $(setting LIBS); do
        case $word in
        -L*) folders="$folders ${word#-L}" && continue ;;
        -l*) for place in $folders; do [ ! -f "$place/lib${word#-l}.a" ] || word=$place/lib${word#-l}.a; done ;;
        esac
        case "$archives $system_flags " in *"$word "*) continue ;; esac
        case $word in
        *.a) archives="$archives $word" ;;
        *) system_flags="$system_flags $word" ;;
        esac
    done
}

build_native_libuv() {
    once "$cache/sources" fetch_sources
    say "building libuv for a shared library"
    export CFLAGS=-Os
    build_library libuv --disable-shared --disable-dependency-tracking --with-pic
    rm -r "$made/work"
}

# Debian's archive of libuv cannot go into a shared library, so this builds one that can.
replace_native_libuv() {
    have apt-get || return 0
    once "$cache/native-libuv" build_native_libuv
    archives=$(echo "$archives" | sed "s|[^ ]*/libuv_a\\.a|$cache/native-libuv/lib/libuv.a|")
}

# shared_library FOLDER: writes FOLDER/SYSTEM/liblang.so, or the like. It exports only lang.h.
shared_library() {
    out=$1/$system
    mkdir -p "$out"
    [ "$folder" != "$native" ] || replace_native_libuv
    # Twice, because each archive may need any other.
    set -- $archives $archives $system_flags
    case $system in
    windows-*)
        printf '%s\n' EXPORTS $exports >"$work/lang.def"
        $cc -shared -s -static -Wl,--no-insert-timestamp -o "$out/lang.dll" "$work/lang.def" "$@"
        ;;
    macos-*)
        # shellcheck disable=SC2046
        $cc -shared -Wl,-dead_strip -Wl,-S -Wl,-install_name,liblang.dylib -o "$out/liblang.dylib" \
            $(printf ' -Wl,-u,_%s' $exports) "$@"
        ;;
    *)
        echo '{ global: lang_*; local: *; };' >"$work/lang.map"
        # It is never unloaded, because its signal handlers and threads may outlast a VM.
        # shellcheck disable=SC2046
        $cc -shared -s -Wl,--gc-sections -Wl,-Bsymbolic -Wl,-z,nodelete -Wl,--version-script,"$work/lang.map" \
            -o "$out/liblang.so" $(printf ' -Wl,-u,%s' $exports) "$@"
        ;;
    esac
}

# static_library FOLDER: writes FOLDER/SYSTEM/liblang.a.
static_library() {
    out=$1/$system
    mkdir -p "$out"
    case $system in
    linux-*)
        # One object with only lang.h in sight, so that the program may have its own zlib or libuv.
        # shellcheck disable=SC2046
        $($cc -print-prog-name=ld) -r -S -o "$work/lang.o" $(printf ' -u %s' $exports) --start-group $archives --end-group
        $(setting OBJCOPY) --wildcard -G 'lang_*' -G '__x86.get_pc_thunk.*' "$work/lang.o"
        $(setting AR) rcs "$out/liblang.a" "$work/lang.o"
        ;;
    *)
        # ar's scripts cannot quote a path.
        count=0
        for archive in $archives; do cp "$archive" "$work/$((count += 1)).a"; done
        { echo 'create all.a' && seq -f 'addlib %g.a' "$count" && echo save; } | (cd "$work" && $(setting AR) -M)
        mv "$work/all.a" "$out/liblang.a"
        ;;
    esac
}
