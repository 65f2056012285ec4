/* langrun: reads the command line, then links and runs a program. It is also the runtime inside a packed
 * executable, where the whole command line belongs to the program. */
#include "base/compact.h"

#include <stdlib.h>

#include "platform/file.h"
#include "platform/roots/packed.h"
#include "platform/roots/shelf.h"
#include "platform/system.h"
#include "tools/run/options.h"

/* Volatile, because the compiler must not know the bytes that `lang pack` changes in the file. No other
 * command has the mark, so none passes for a runtime. */
static const volatile char mark[] = PACKED_MARK "\0" PACKED_TIE_LABEL "\0\0\0\0\0\0\0";

static uint64_t read_tie(void)
{
    uint64_t tie = 0;
    for (size_t i = 1; i <= PACKED_TIE_SIZE; i++)
        tie = tie << 8 | (uint8_t)mark[sizeof mark - i];
    return tie;
}

/* Whether this executable was made by `lang pack`, even if it has since lost its program. */
static bool is_packed(void)
{
    bool marked = mark[sizeof PACKED_MARK - 1] != 0;
    if (marked || strcmp(system_tag(), "macos") != 0)
        return marked;
    /* There the mark cannot be changed, because the runtime is signed. */
    Text path = {0};
    FileMap file = {0};
    bool packed =
        system_executable(&path) == 0 && file_map(path.bytes, &file) == 0 && packed_has_trailer(file.content);
    file_unmap(&file);
    text_free(&path);
    return packed;
}

int main(int argc, char **argv)
{
    /* Only `lang pack` reads it, from the file, so the linker would drop it. */
    const char *volatile kept = shelf_runtime;
    (void)kept;
    const char **roots = system_start(&argc, &argv) ? calloc((size_t)argc + 1, sizeof *roots) : NULL;
    if (!roots) {
        fputs("langrun: out of memory\n", stderr);
        return RUN_FAILED;
    }
    int first = argc > 0;
    RunOptions options = {.command = "langrun", .packed = is_packed(), .tie = read_tie()};
    if (!options.packed)
        first = options_read(argc, argv, &options, roots);
    else if (argc > 0)
        options.command = argv[0] + file_name_start(str_from(argv[0]));
    options.arguments = (const char *const *)argv + first;
    options.argument_count = (size_t)(argc - first);
    return run_program(&options);
}
