/* Reading a tar archive that lies in memory: ustar, pax and GNU, with the outcome of extracting it.
 * It refuses in the same words as platform/std/tar-reader.src. */
#include "base/compact.h"

#include "loader/roots/tar.h"

enum {
    TAR_MAX_LINKS = 40, /* symbolic links followed for one name */
    /* In GNU's sparse header, and in each block that continues it: whether another block follows. */
    TAR_SPARSE_CONTINUES = 482,
    TAR_SPARSE_BLOCK_CONTINUES = 504,
    TAR_SPARSE_SIZE = 483, /* in that header: the file's size with its holes */
};

/* One entry. Extension entries (pax and GNU) fill in parts of the next, whose header then gives the rest. */
typedef struct {
    Str name, link;
    uint64_t size, sparse_size;
    bool sized, sparse;
} TarMember;

typedef struct {
    Arena *arena;
    Tar *tar;
    Text *error;
    size_t at; /* where the current header starts */
} TarReader;

/* A text field ends at its first NUL, if it has one. */
static Str tar_text(const char *field, size_t size)
{
    return str_before((Str){field, size}, '\0');
}

/* Takes the digits from the front of `text`. A number too large for any archive saturates. */
static uint64_t tar_take_digits(Str *text, unsigned base)
{
    uint64_t number = 0;
    for (; text->size && (unsigned)(text->bytes[0] - '0') < base; *text = str_slice(*text, 1, text->size))
        number = number > TAR_MAX_SIZE ? number : number * base + (unsigned)(text->bytes[0] - '0');
    return number;
}

static bool tar_is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* A number field is octal, or big-endian binary behind a first byte of 0x80. */
static bool tar_number(const char *field, size_t size, uint64_t *number)
{
    if ((uint8_t)field[0] == 0x80) {
        *number = 0;
        for (size_t i = 1; i < size && *number <= TAR_MAX_SIZE; i++)
            *number = *number << 8 | (uint8_t)field[i];
        return true;
    }
    Str text = tar_text(field, size);
    while (text.size && tar_is_space(text.bytes[0]))
        text = str_slice(text, 1, text.size);
    *number = tar_take_digits(&text, 8);
    return text.size == 0 || tar_is_space(text.bytes[0]);
}

uint32_t tar_checksum(const char *header)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += (uint8_t)header[i];
    for (size_t i = TAR_CHECKSUM; i < TAR_TYPE; i++)
        sum += ' ' - (uint32_t)(uint8_t)header[i];
    return sum;
}

static bool tar_is_header(const char *block)
{
    uint64_t stored;
    if (!tar_number(block + TAR_CHECKSUM, 8, &stored))
        return false;
    uint32_t sum = tar_checksum(block);
    if (stored == sum)
        return true;
    /* Some old programs summed signed bytes. */
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum -= ((uint8_t)block[i] & 0x80U) * 2;
    return stored == sum;
}

/* Whether the bytes start with the two blocks of zeros that end an archive, or are as much of them as there
 * is. One such block before anything else is a header that has been wiped. */
static bool tar_is_end(Str rest)
{
    size_t size = rest.size < 2 * TAR_BLOCK ? rest.size : 2 * TAR_BLOCK;
    return size == 0 || (rest.bytes[0] == 0 && memcmp(rest.bytes, rest.bytes + 1, size - 1) == 0);
}

bool tar_detect(Str bytes)
{
    /* An empty archive is only the end marker. */
    if (bytes.size >= TAR_BLOCK && bytes.size % TAR_BLOCK == 0 && tar_is_end(bytes))
        return true;
    return (bytes.size >= TAR_BLOCK && tar_is_header(bytes.bytes)) ||
           (bytes.size >= TAR_MAGIC + 6 && (memcmp(bytes.bytes + TAR_MAGIC, "ustar", 6) == 0 ||
                                            memcmp(bytes.bytes + TAR_MAGIC, "ustar ", 6) == 0));
}

bool tar_is_twin(Str path)
{
    while (path.size)
        if (str_starts_with(str_take(&path, '/'), STR("._")))
            return true;
    return false;
}

/* Always false. Control characters in the name would act on the user's terminal, so they are left out. */
static bool tar_refuse(TarReader *reader, const char *before, Str name, const char *after)
{
    text_format(reader->error, "%s`", before);
    for (size_t i = 0; i < name.size && i < TAR_MAX_NAME; i++)
        text_byte(reader->error, (uint8_t)name.bytes[i] < ' ' ? '?' : (uint8_t)name.bytes[i]);
    text_format(reader->error, "`%s", after);
    return false;
}

static bool tar_refuse_here(TarReader *reader, const char *cause)
{
    text_format(reader->error, "%s, at byte %llu", cause, (unsigned long long)reader->at);
    return false;
}

/* Drops `.` and empty parts, and refuses a name that extracting would put outside the folder. */
static bool tar_clean_name(TarReader *reader, Str name, Str *clean)
{
    if (name.size > TAR_MAX_NAME || tar_text(name.bytes, name.size).size != name.size)
        return tar_refuse(reader, "the entry ", name, " has a name that is too long, or holds a NUL");
    char *bytes = arena_new(reader->arena, name.size + 1);
    if (!bytes)
        return false;
    size_t size = 0;
    for (Str rest = name; rest.size;) {
        Str part = str_take(&rest, '/');
        if (name.bytes[0] == '/' || str_equal(part, STR("..")))
            return tar_refuse(reader, "the entry ", name, " leads outside the archive");
        if (part.size == 0 || str_equal(part, STR(".")))
            continue;
        if (size)
            bytes[size++] = '/';
        memcpy(bytes + size, part.bytes, part.size);
        size += part.size;
    }
    *clean = (Str){bytes, size};
    return true;
}

/* Reads the records of a pax header, each `LENGTH KEY=VALUE\n`, where the length counts all of it. */
static bool tar_read_pax(Str records, TarMember *next)
{
    Str sparse_name = {0};
    while (records.size && records.bytes[0] != '\0') {
        Str rest = records;
        uint64_t length = tar_take_digits(&rest, 10);
        size_t start = records.size - rest.size + 1;
        if (length <= start || length > records.size || rest.bytes[0] != ' ' ||
            records.bytes[length - 1] != '\n')
            return false;
        Str record = str_slice(records, start, (size_t)length - 1);
        records = str_slice(records, (size_t)length, records.size);

        const char *equals = memchr(record.bytes, '=', record.size);
        if (!equals)
            return false;
        Str key = {record.bytes, (size_t)(equals - record.bytes)};
        Str value = str_slice(record, key.size + 1, record.size);
        if (str_equal(key, STR("path"))) {
            next->name = value;
        } else if (str_equal(key, STR("linkpath"))) {
            next->link = value;
        } else if (str_equal(key, STR("size"))) {
            next->sized = value.size > 0;
            next->size = tar_take_digits(&value, 10);
            if (value.size)
                return false;
        } else if (str_starts_with(key, STR("GNU.sparse."))) {
            next->sparse = true;
            if (str_equal(key, STR("GNU.sparse.name")))
                sparse_name = value;
            else if (str_equal(key, STR("GNU.sparse.realsize")) || str_equal(key, STR("GNU.sparse.size")))
                next->sparse_size = tar_take_digits(&value, 10);
        }
    }
    if (sparse_name.size)
        next->name = sparse_name;
    return true;
}

/* Only POSIX headers have a prefix: GNU's, whose magic ends with a space, keep other things there. */
static Str tar_header_name(Arena *arena, const char *header)
{
    Str name = tar_text(header + TAR_NAME, TAR_NAME_SIZE);
    if (memcmp(header + TAR_MAGIC, "ustar", 6) != 0 || header[TAR_PREFIX] == '\0')
        return name;
    Str prefix = tar_text(header + TAR_PREFIX, 155);
    return str_format(arena, "%.*s/%.*s", STR_ARG(prefix), STR_ARG(name));
}

static const TarEntry *tar_entry(const Tar *tar, Str name)
{
    const TableValue *value = table_find(&tar->names, name);
    return value ? &tar->entries.items[value->number] : NULL;
}

static bool tar_add(TarReader *reader, char type, const TarMember *member, Str content)
{
    Tar *tar = reader->tar;
    TarEntry entry = {.content = content, .kind = TAR_OTHER};
    if (!tar_clean_name(reader, member->name, &entry.name))
        return false;
    if (entry.name.size == 0 || tar_is_twin(entry.name))
        return true;

    if (member->sparse || type == 'S') {
        entry.kind = TAR_SPARSE;
    } else if (type == '\0' || !strchr("123456DMN", type)) {
        /* POSIX makes a file of any type that is not known. Before there was a type for folders, a final
         * slash marked one. */
        entry.kind = str_ends_with(member->name, STR("/")) ? TAR_OTHER : TAR_FILE;
    } else if (type == '2') {
        entry.kind = TAR_SYMLINK;
        entry.content = member->link;
        tar->has_links = true;
    } else if (type == '1') {
        Str name;
        if (!tar_clean_name(reader, member->link, &name))
            return false;
        const TarEntry *target = tar_entry(tar, name);
        if (!target) {
            tar_refuse(reader, "", member->name, " is a link to ");
            tar_refuse(reader, "", member->link, ", which ");
            return tar_refuse_here(reader, "does not come before it");
        }
        entry.kind = target->kind;
        entry.content = target->content;
    }

    const TableValue *earlier = table_find(&tar->names, entry.name);
    if (earlier) {
        tar->entries.items[earlier->number] = entry;
        return true;
    }
    TableValue *value = VECTOR_PUSH(reader->arena, tar->entries, entry)
                            ? table_add(&tar->names, reader->arena, entry.name, NULL)
                            : NULL;
    if (value)
        value->number = tar->entries.count - 1;
    return value != NULL;
}

/* Where the content starts, for the header at `at`. */
static size_t tar_content_start(Str bytes, size_t at)
{
    bool continues = bytes.bytes[at + TAR_TYPE] == 'S' && bytes.bytes[at + TAR_SPARSE_CONTINUES];
    for (at += TAR_BLOCK; continues; at += TAR_BLOCK)
        continues = bytes.size - at >= TAR_BLOCK && bytes.bytes[at + TAR_SPARSE_BLOCK_CONTINUES];
    return at;
}

bool tar_read(Arena *arena, Str bytes, bool first_part, Tar *tar, Text *error)
{
    TarReader reader = {arena, tar, error, 0};
    TarMember next = {0};
    bool promised = false; /* a header has told of an entry that is yet to come */
    for (size_t at = 0;; reader.at = at) {
        Str rest = str_slice(bytes, at, bytes.size);
        bool ended = tar_is_end(rest);
        if (ended || rest.size < TAR_BLOCK)
            return first_part || (ended && !promised) || tar_refuse_here(&reader, "it is cut short");
        const char *header = rest.bytes;
        uint64_t size;
        if (!tar_is_header(header) || !tar_number(header + TAR_SIZE, 12, &size))
            return tar_refuse_here(&reader, "a header is damaged");

        char type = header[TAR_TYPE];
        bool extension = type != '\0' && strchr("xXgLKVA", type);
        promised = extension && (promised || (type != 'g' && type != 'V'));
        TarMember member = extension ? (TarMember){0} : next;
        if (member.name.size == 0)
            member.name = tar_header_name(arena, header);
        if (member.link.size == 0)
            member.link = tar_text(header + TAR_LINK, TAR_NAME_SIZE);
        if (arena->failed)
            return false;
        /* Links, devices, folders and pipes have no content, whatever their size field says. */
        if (type >= '1' && type <= '6')
            size = 0;
        else if (member.sized)
            size = member.size;

        size_t start = tar_content_start(bytes, at);
        uint64_t end = start + (size + TAR_BLOCK - 1) / TAR_BLOCK * TAR_BLOCK;
        if (type == 'S')
            tar_number(header + TAR_SPARSE_SIZE, 12, &member.sparse_size);
        if (end > TAR_MAX_SIZE || member.sparse_size > TAR_MAX_SIZE) {
            tar_refuse(&reader, "with ", member.name, " the archive unpacks past the limit of ");
            text_format(error, "%d MiB", TAR_MAX_SIZE >> 20);
            return false;
        }
        if (end > bytes.size && first_part)
            return true;
        if (end > bytes.size) {
            tar_refuse_here(&reader, "it is cut short");
            return tar_refuse(&reader, ", in ", member.name, "");
        }
        Str content = {bytes.bytes + start, (size_t)size};
        at = (size_t)end;

        if (!extension) {
            if (!tar_add(&reader, type, &member, content))
                return false;
            next = (TarMember){0};
        } else if (type == 'L') {
            next.name = tar_text(content.bytes, content.size);
        } else if (type == 'K') {
            next.link = tar_text(content.bytes, content.size);
        } else if (strchr("xXg", type) && !tar_read_pax(content, type == 'g' ? &(TarMember){0} : &next)) {
            return tar_refuse_here(&reader, "a pax header is damaged");
        }
    }
}

/* Walks the parts as a kernel would. `pending` holds what is left of the name and of each link. */
bool tar_resolve(const Tar *tar, Str name, char path[TAR_MAX_NAME], Str *real)
{
    size_t size = 0;
    Str pending[TAR_MAX_LINKS + 1] = {name};
    for (int depth = 0, links = 0; depth >= 0;) {
        if (pending[depth].size == 0) {
            depth--;
            continue;
        }
        Str part = str_take(&pending[depth], '/');
        if (str_equal(part, STR(".."))) {
            if (size == 0)
                return false;
            while (--size > 0 && path[size] != '/')
                continue;
        } else if (part.size && !str_equal(part, STR("."))) {
            size_t parent = size;
            if (part.size >= TAR_MAX_NAME - size)
                return false;
            if (size)
                path[size++] = '/';
            memcpy(path + size, part.bytes, part.size);
            size += part.size;
            const TarEntry *entry = tar_entry(tar, (Str){path, size});
            if (entry && entry->kind == TAR_SYMLINK) {
                if (++links > TAR_MAX_LINKS || entry->content.size > TAR_MAX_NAME ||
                    str_starts_with(entry->content, STR("/")))
                    return false;
                pending[++depth] = entry->content;
                size = parent;
            }
        }
    }
    *real = (Str){path, size};
    return true;
}

const TarEntry *tar_find(const Tar *tar, Str name)
{
    const TarEntry *entry = tar_entry(tar, name);
    if (!tar->has_links || (entry && entry->kind != TAR_SYMLINK))
        return entry;
    char path[TAR_MAX_NAME];
    return tar_resolve(tar, name, path, &name) ? tar_entry(tar, name) : NULL;
}
