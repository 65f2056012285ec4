/* Runs a unit's `main` with nothing granted: all that it can do is compute and print.
 *
 *     cc examples/embed/host.c $(pkg-config --cflags --libs lang) -o host && ./host app.bc
 *
 * `make` also builds it, as examples/embed/host. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <lang.h>

static int report(LangVm *vm, LangHandle call, LangStatus status)
{
    fflush(stdout);
    fputs("host: ", stderr);
    if (status == LANG_THREW)
        fprintf(stderr, "%s: ", lang_event_name(vm, call));
    fprintf(stderr, "%s\n%s", lang_error(vm), lang_event_text(vm, call, NULL));
    return status == LANG_THREW || status == LANG_OUT_OF_MEMORY ? 1 : 125;
}

static int run_main(LangVm *vm, const char *path)
{
    const char *module;
    LangStatus status = lang_add_path(vm, path, &module);
    if (status != LANG_OK)
        return report(vm, 0, status);

    char name[512];
    snprintf(name, sizeof name, "%s.main", module);
    LangHandle call;
    status = lang_call(vm, name, "[]", 2, &call);

    LangEvent event;
    while (status == LANG_OK && (status = lang_next(vm, call, &event)) == LANG_OK) {
        size_t size;
        const char *text = lang_event_text(vm, call, &size);
        if (event == LANG_EVENT_OUTPUT)
            fwrite(text, 1, size, strcmp(lang_event_name(vm, call), "stderr") == 0 ? stderr : stdout);
        else if (event == LANG_EVENT_DONE)
            return (int)strtol(text, NULL, 10); /* the result is an int, or `null` */
    }
    return report(vm, call, status);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: host UNIT\n", stderr);
        return 2;
    }
    LangVm *vm = lang_new(NULL, NULL, 0);
    if (!vm)
        return 1;
    int status = run_main(vm, argv[1]);
    lang_free(vm);
    return fflush(stdout) == 0 ? status : 1;
}
