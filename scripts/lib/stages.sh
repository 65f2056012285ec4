# shellcheck shell=sh disable=SC2030,SC2031,SC2154
# The stages of scripts/test --all. Building takes most of the time, and much of a build is serial, so all stages
# are first built side by side, one to a processor. Their tests follow, each using all processors.

. scripts/lib/toolchain.sh

# The slowest first, so that no processor is left idle at the end.
all_stages="dist sanitize fuzz $cross_targets lint stress threads memcheck native"
logs=$root/build/logs

# build_checked NAME CONFIGURE-ARGUMENT...
build_checked() {
    configure_in "$@" --disable-shared --enable-werror
    make_in "$1" all test-programs
}

build_cross() {
    # The runtimes that users pack with are built as they would build them; the others, more quickly.
    case $1 in
    windows-x86_64 | linux-x86_64-musl | wasm32) flags=-O2 ;;
    linux-*) flags=-O1 ;;
    *) flags=-O0 ;;
    esac
    CFLAGS=$flags CONFIGURE_FLAGS=--enable-werror LANGBOOT=$root/build/native/langboot scripts/cross "$1"
    # The test programs in C that these targets run.
    case $1 in
    windows-x86_64) make_in "$1" tests/vm/compiling.exe tests/library/core/vectors.exe ;;
    linux-aarch64) make_in "$1" tests/vm/compiling tests/library/core/vectors ;;
    linux-powerpc) make_in "$1" tests/vm/compiling tests/vm/limits ;;
    esac
}

build_stage() {
    case $1 in
    native | memcheck) ;;
    sanitize)
        build_checked sanitize --enable-checks CC=clang LANGBOOT="$root/build/native/langboot" \
            CFLAGS="-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all"
        ;;
    stress) build_checked stress --enable-stress --enable-checks CFLAGS=-O1 LANGBOOT="$root/build/native/langboot" ;;
    threads)
        # The native stage's slow tests run these programs.
        configure_in threads --disable-shared CC=clang CFLAGS="-O0 -fsanitize=thread" \
            LANGBOOT="$root/build/native/langboot"
        make_in threads tests/embed/api langrun
        ;;
    fuzz) CFLAGS=-O0 SEED=1 NATIVE=build/native scripts/fuzz 3 ;;
    dist) sh scripts/lib/check-dist.sh ;;
    lint) scripts/lint ;;
    *) build_cross "$1" ;;
    esac
}

# Builds each of the stages that no other lane has claimed. A file NAME.ok marks a success.
build_lane() {
    for stage; do
        mkdir "$logs/$stage.claimed" 2>/dev/null || continue
        start=$(date +%s)
        # In the background, so that set -e holds inside.
        (jobs=1 && export JOBS=1 && build_stage "$stage") >"$logs/$stage.log" 2>&1 &
        if wait $!; then : >"$logs/$stage.ok"; fi
        [ "$stage" = native ] || say "$stage: $(($(date +%s) - start)) s"
    done
}

# suite ARGUMENT...: runs tests/run, and adds its counts to the totals. $jit is given as LANGRUN_JIT.
suite() {
    say "${jit:+LANGRUN_JIT=$jit }tests/run $*"
    start=$(date +%s)
    status=0
    env ${jit:+"LANGRUN_JIT=$jit"} tests/run "$@" >"$logs/suite.log" 2>&1 || status=$?
    sed "s/^/   /; \$s/\$/ in $(($(date +%s) - start)) s/" "$logs/suite.log"
    # shellcheck disable=SC2046
    set -- $(sed -n '$s/^\(.* \)*\([0-9][0-9]*\) passed, \([0-9][0-9]*\) failed$/\2 \3/p' "$logs/suite.log") 0 1
    [ "$status" = 0 ] || [ "$2" != 0 ] || set -- "$1" 1
    passed=$((passed + $1))
    failed=$((failed + $2))
}

# paced_suite PACE ARGUMENT...: the tests that run Lang code, with functions compiled at that pace.
paced_suite() {
    jit=$1
    shift
    suite "$@" language/ library/
    jit=
}

test_stage() {
    case $1 in
    native)
        suite --all
        suite --no-jit language/ library/
        paced_suite eager
        paced_suite hasty
        ;;
    sanitize)
        suite -b build/sanitize
        paced_suite eager -b build/sanitize
        ;;
    memcheck)
        # Each start takes a second, so these are a few tests of each command and of each part of the runtime.
        suite --memcheck tools/test_doc.py tools/test_fmt.py:Style tools/test_fmt.py:Files test_langobjinfo.py:Showing \
            test_frozen.py:Corpus test_pack.py:New language/errors/ language/patterns/ library/platform/
        jit=eager
        suite --memcheck test_frozen.py:Corpus.test_it_runs language/functions/
        jit=
        ;;
    stress)
        suite -b build/stress language/ library/ vm/
        paced_suite eager -b build/stress
        paced_suite hasty -b build/stress
        ;;
    windows-x86_64 | linux-aarch64)
        suite -t "$1"
        paced_suite eager -t "$1"
        ;;
    linux-*) suite -t "$1" ;;
    esac
}

# Installs all that the stages need at once, because apt runs one job at a time.
install_for_stages() {
    wanted=
    for stage; do
        case $stage in
        native | sanitize | stress | threads | memcheck | fuzz | dist) ;;
        lint) wanted="$wanted $lint_packages" ;;
        *)
            describe_target "$stage" || usage 2 >&2
            wanted="$wanted $source_packages $packages"
            ;;
        esac
    done
    install_packages "$build_packages" "$test_packages" "$full_test_packages" "$wanted"
    install_node_modules
    # The tests of a host whose toolchain is missing are skipped.
    for toolchain in java cgo rust cargo; do
        ("need_$toolchain") || say "there is no $toolchain"
    done
}

# shellcheck disable=SC2086
run_stages() {
    [ $# -gt 0 ] || set -- $all_stages
    install_for_stages "$@"
    build_native all test-programs
    rm -rf "$logs"
    mkdir -p "$logs"

    say "building the stages, with their output in build/logs"
    lane=0
    while [ $((lane += 1)) -le "$jobs" ]; do
        build_lane "$@" &
    done
    wait

    passed=0 failed=0 jit=''
    for stage; do
        if [ -f "$logs/$stage.ok" ]; then
            passed=$((passed + 1))
            test_stage "$stage"
        else
            failed=$((failed + 1))
            echo "FAILED $stage"
            tail -n 60 "$logs/$stage.log" | sed 's/^/    /'
        fi
    done
    echo "$passed passed, $failed failed"
    [ "$failed" = 0 ]
}
