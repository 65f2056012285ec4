/* Undoing the compression of a conduit's input, on its thread. */
#ifndef PLATFORM_ARCHIVE_EXPAND_H
#define PLATFORM_ARCHIVE_EXPAND_H

#define ZLIB_CONST
#include <zlib.h>

#include "platform/archive/conduit.h"

typedef struct {
    Conduit *conduit;
    bool ended;

    /* For all but gzip. */
    struct archive *filter;
    int64_t given;       /* how much input that has had */
    int64_t significant; /* the same, without the zeros at its end */

    z_stream gzip;
    char *buffer;
    bool in_member; /* a gzip file is any number of members */
} Expander;

/* Call expand_close even if this fails. */
bool expand_open(Expander *expander, Conduit *conduit);
/* As conduit_pull. Every checksum has been verified once this gives the end. */
bool expand_next(Expander *expander, Str *piece);
void expand_close(Expander *expander);

#endif
