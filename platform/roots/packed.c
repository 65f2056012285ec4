/* Finding the program inside a packed executable. It reads bytes only, so it serves files for any system. */
#include "base/compact.h"

#include "platform/roots/packed.h"

#include "base/hash.h"

enum {
    PACKED_TRAILER_SIZE = PACKED_FIELDS * 8,
    /* A PE file's DOS header points to its signature. The COFF header and the optional header follow. */
    PE_SIGNATURE_POINTER = 0x3c,
    PE_OPTIONAL_HEADER = 4 + 20,
    PE_MAGIC_32 = 0x10b,
    PE_MAGIC_64 = 0x20b,
    /* In the optional header: the data directories, of 8 bytes each, which their count precedes. */
    PE_DIRECTORIES_32 = 96,
    PE_DIRECTORIES_64 = 112,
    PE_CERTIFICATE_DIRECTORY = 4,
};

uint64_t packed_number(Str file, uint64_t at, size_t size)
{
    uint64_t number = 0;
    if (at <= file.size && size <= file.size - at)
        while (size-- > 0)
            number = number << 8 | (uint8_t)file.bytes[at + size];
    return number;
}

PackedFormat packed_format(Str file)
{
    if (str_starts_with(file, STR("\177ELF")))
        return PACKED_ELF;
    if (str_starts_with(file, STR("\xCF\xFA\xED\xFE")))
        return PACKED_MACH_O;
    uint64_t signature = packed_number(file, PE_SIGNATURE_POINTER, 4);
    if (str_starts_with(file, STR("MZ")) && packed_number(file, signature, 4) == ('P' | 'E' << 8))
        return PACKED_PE;
    return PACKED_NONE;
}

size_t packed_certificate_entry(Str file)
{
    if (packed_format(file) != PACKED_PE)
        return 0;
    uint64_t header = packed_number(file, PE_SIGNATURE_POINTER, 4) + PE_OPTIONAL_HEADER;
    uint64_t magic = packed_number(file, header, 2);
    uint64_t directories = header + (magic == PE_MAGIC_64 ? PE_DIRECTORIES_64 : PE_DIRECTORIES_32);
    uint64_t entry = directories + (uint64_t)PE_CERTIFICATE_DIRECTORY * 8;
    bool present = (magic == PE_MAGIC_32 || magic == PE_MAGIC_64) && entry + 8 <= file.size &&
                   packed_number(file, directories - 4, 4) > PE_CERTIFICATE_DIRECTORY;
    return present ? (size_t)entry : 0;
}

Str packed_unsigned(Str file)
{
    size_t entry = packed_certificate_entry(file);
    /* This directory alone holds an offset in the file, not an address in memory. */
    uint64_t start = entry ? packed_number(file, entry, 4) : 0;
    return start > entry + 8 && start < file.size ? str_slice(file, 0, (size_t)start) : file;
}

uint64_t packed_checksum(Str head, const char *trailer)
{
    return hash_bytes(head.bytes, head.size, hash_bytes(trailer, (size_t)PACKED_CHECKSUM * 8, 0));
}

uint64_t packed_tie(uint64_t checksum, Str checksums)
{
    return hash_bytes(checksums.bytes, checksums.size, checksum) | 1;
}

bool packed_has_trailer(Str file)
{
    return file.size >= PACKED_TRAILER_SIZE && memcmp(file.bytes + file.size - 8, PACKED_MAGIC, 7) == 0;
}

/* A signer pads a file to a multiple of 8 bytes. Ours already is one, so the trailer ends where the
 * certificates start. */
const char *packed_find(Str file, Packed *packed)
{
    file = packed_unsigned(file);
    if (!packed_has_trailer(file))
        return "its program is missing: it was stripped, cut short or never packed";
    if (!str_ends_with(file, STR(PACKED_MAGIC)))
        return "its program was packed by a later version of Lang";

    size_t end = file.size - PACKED_TRAILER_SIZE;
    uint64_t fields[PACKED_FIELDS];
    for (size_t i = 0; i < PACKED_FIELDS; i++)
        fields[i] = packed_number(file, end + 8 * i, 8);
    uint64_t head = fields[PACKED_HEAD_SIZE], rest = fields[PACKED_REST_SIZE],
             count = fields[PACKED_REST_COUNT];
    if (head > end || rest > end - head || count > (end - head - rest) / 8)
        return "its program is damaged: the trailer's sizes do not fit the file";

    packed->start = end - (size_t)(head + rest + count * 8);
    packed->head = (Str){file.bytes + packed->start, (size_t)head};
    packed->rest = (Str){packed->head.bytes + head, (size_t)rest};
    packed->checksums = (Str){packed->rest.bytes + rest, (size_t)count * 8};
    packed->checksum = fields[PACKED_CHECKSUM];
    if (packed_checksum(packed->head, file.bytes + end) != packed->checksum)
        return "its program is damaged: the checksum does not match";
    return NULL;
}
