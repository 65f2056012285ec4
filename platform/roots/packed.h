/* Packed executables: a runtime for any system, then a tar archive, the checksums of its assets, and a
 * trailer. docs/shipping.md gives the bytes. */
#ifndef PLATFORM_ROOTS_PACKED_H
#define PLATFORM_ROOTS_PACKED_H

#include "base/text.h"

/* Every runtime holds this once, followed by a byte that `lang pack` changes from 0 to 1. It lies among the
 * runtime's own data, so it survives `strip`, which drops what was attached. */
#define PACKED_MARK "Lang runtime 7f3a9c1e, packed: "

/* After that byte comes this label, and then 8 bytes that `lang pack` changes from 0 to packed_tie. A program
 * finds its own file by a path, which may lead to another's: by then it may have been replaced, and OpenBSD
 * has only argv[0] to give. The first release's runtimes lack the label, and its packer leaves the 0. */
#define PACKED_TIE_LABEL "tied to:"
enum { PACKED_TIE_SIZE = 8 };

/* The last byte is the version of the layout. */
#define PACKED_MAGIC "LANGPAK1"

/* The trailer's fields, each 8 bytes and little-endian. */
enum { PACKED_HEAD_SIZE, PACKED_REST_SIZE, PACKED_REST_COUNT, PACKED_CHECKSUM, PACKED_END, PACKED_FIELDS };

typedef struct {
    Str head;          /* the start of the archive, up to the assets, or all of it if they are small */
    Str rest;          /* the remainder, which starting a program does not touch */
    Str checksums;     /* of each file in `rest`, and then perhaps of all of it */
    uint64_t checksum; /* of the head */
    size_t start;      /* the size of the runtime */
} Packed;

typedef enum { PACKED_NONE, PACKED_ELF, PACKED_PE, PACKED_MACH_O } PackedFormat;

PackedFormat packed_format(Str file);
/* The little-endian number of `size` bytes at `at`; 0 if the file is too short. */
uint64_t packed_number(Str file, uint64_t at, size_t size);
/* Where the offset and size of a PE file's certificate table are kept; 0 if they have no place. */
size_t packed_certificate_entry(Str file);
/* The file without its certificate table, if it is a signed Windows executable. */
Str packed_unsigned(Str file);

/* Covers the head, and the trailer's fields that come before the checksum. */
uint64_t packed_checksum(Str head, const char *trailer);
/* What tells one archive from another, given Packed's fields of these names. Never 0. */
uint64_t packed_tie(uint64_t checksum, Str checksums);
/* Whether it ends with a trailer, of any version. */
bool packed_has_trailer(Str file);
/* Finds the archive, and checks its head. Returns NULL, or what is wrong. */
const char *packed_find(Str file, Packed *packed);

#endif
