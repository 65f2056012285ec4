/* What the C tests of lang.h share. They run in the folder that holds the compiled guests. */
#ifndef TESTS_EMBED_SUPPORT_H
#define TESTS_EMBED_SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/lang.h"

#define CHECK(condition)                                                              \
    do {                                                                              \
        if (!(condition)) {                                                           \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                                  \
        }                                                                             \
    } while (0)

/* Offers a file from memory. */
static inline LangStatus add_file(LangVm *vm, const char *path, const char **module)
{
    enum { ROOM = 1 << 20 };
    FILE *file = fopen(path, "rb");
    char *bytes = malloc(ROOM);
    CHECK(file && bytes);
    size_t size = fread(bytes, 1, ROOM, file);
    CHECK(size < ROOM && fclose(file) == 0);
    LangStatus status = lang_add(vm, path, bytes, size, module);
    free(bytes);
    return status;
}

/* Runs a call to the next event that is not a release. */
static inline LangStatus next_event(LangVm *vm, LangHandle call, LangEvent *event)
{
    LangStatus status;
    do
        status = lang_next(vm, call, event);
    while (status == LANG_OK && *event == LANG_EVENT_RELEASED);
    return status;
}

#endif
