# Completion of lang, langc, langrun and langobjinfo for bash. Commands and options are read from --help.

# Adds the files that end with one of the given suffixes, and the folders. Without one, every file.
_lang_files() {
    local file suffix
    compopt -o filenames 2>/dev/null
    while IFS= read -r file; do
        for suffix in "${@:-}"; do
            if [[ -d $file || $file == *"$suffix" ]]; then
                COMPREPLY+=("$file")
                break
            fi
        done
    done < <(compgen -f -- "${COMP_WORDS[COMP_CWORD]}")
}

_lang_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_lang() {
    local command=("${COMP_WORDS[0]}") name=${COMP_WORDS[0]##*/} word
    COMPREPLY=()
    if [[ $name == lang ]]; then
        if ((COMP_CWORD == 1)); then
            _lang_words 'run test check new pack fmt doc repl debug lsp add remove get update publish key install --help --version'
            return
        fi
        name=${COMP_WORDS[1]}
        command+=("$name")
    fi

    # What follows a program is the program's own.
    if [[ $name == langrun || $name == run ]]; then
        for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
            case $word in
            *.src | *.bc | *.tar | *.tar.gz | *.tgz) _lang_files && return ;;
            esac
        done
    fi

    case ${COMP_WORDS[COMP_CWORD - 1]} in
    --platform) _lang_words 'linux macos freebsd netbsd openbsd bsd posix win32' ;;
    --may) _lang_words 'files network process env plugins c' ;;
    --target) _lang_words 'windows-x86_64 linux-{x86_64-musl,i686,aarch64,s390x,powerpc} {freebsd,netbsd}-x86_64 macos-aarch64' ;;
    -I | --path) _lang_files / ;;
    -o | -L | --runtime | --from | --sign | --lcov | --folded | --header) _lang_files ;;
    -e | -m | --main | --external | --max-heap | --key | --filter) ;;
    *)
        if [[ ${COMP_WORDS[COMP_CWORD]} == -* ]]; then
            _lang_words "$("${command[@]}" --help 2>/dev/null | grep -oE '(^|[[ ])--?[A-Za-z][-a-z]*' | tr -d '[ ' | sort -u)"
        elif [[ $name == langrun ]]; then
            _lang_files .bc .tar .tar.gz .tgz
        elif [[ $name =~ ^(langobjinfo|pack|update|publish|key)$ ]]; then
            _lang_files
        elif [[ ! $name =~ ^(new|repl|debug|lsp|add|remove|get|install)$ ]]; then
            _lang_files .src
        fi
        ;;
    esac
}

complete -F _lang lang langc langrun langobjinfo
