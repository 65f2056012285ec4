/* usage: host UNIT [ARGUMENT]...
 * A host in the user's locale. It runs a unit's `main` in several VMs, one after another, and fails if they
 * leave descriptors open. Under the sanitizers it also shows that they leave no memory. */
#include <locale.h>
#include <stdio.h>
#include <uv.h>

#include "host/lang.h"
#include "platform/descriptor.h"

enum { ROUNDS = 3, MOST_DESCRIPTORS = 256 };

static int host_count_descriptors(void)
{
    int count = 0;
    for (uv_file file = 0; file < MOST_DESCRIPTORS; file++) {
        uv_fs_t request;
        count += descriptor_result(&request, uv_fs_fstat(NULL, &request, file, NULL)) == 0;
    }
    return count;
}

static bool host_run(const char *unit, const char *const *arguments, size_t count)
{
    LangVm *vm = lang_new(NULL, NULL, 1);
    const char *module;
    char name[64];
    LangHandle call;
    LangEvent event;
    bool done = vm && lang_grant(vm, LANG_GRANT_SYSTEM, arguments, count) == LANG_OK &&
                lang_add_path(vm, unit, &module) == LANG_OK &&
                snprintf(name, sizeof name, "%s.main", module) &&
                lang_call(vm, name, "[]", 2, &call) == LANG_OK && lang_next(vm, call, &event) == LANG_OK &&
                event == LANG_EVENT_DONE;
    if (vm && !done)
        fprintf(stderr, "%s\n", lang_error(vm));
    lang_free(vm);
    return done;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    setlocale(LC_ALL, "");
    fprintf(stderr, "a half is %.1f here\n", 0.5);
    int first = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (!host_run(argv[1], (const char *const *)argv + 2, (size_t)argc - 2))
            return 1;
        /* libuv keeps a few for the whole process, from its first loop on. */
        int open = host_count_descriptors();
        first = round ? first : open;
        if (open != first) {
            fprintf(stderr, "%d descriptors are open, after %d\n", open, first);
            return 1;
        }
    }
    return 0;
}
