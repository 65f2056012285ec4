/* langboot: compiles the standard library, or the programs of tools/builtin.h, into a C table. It runs during
 * the build, before there is a platform layer, so it uses nothing but the compiler and the C library.
 *
 *     langboot TABLE SOURCE... [--using SOURCE...] >units.c
 *
 * The modules after --using can be imported, but are left out of the table. */
#include <stdlib.h>

#include "compiler/syntax/parser.h"
#include "loader/unit/file.h"
#include "loader/unit/lazy.h"
#include "loader/unit/verify.h"

typedef enum { MODULE_NEW, MODULE_COMPILING, MODULE_COMPILED, MODULE_FAILED } BootState;

/* One variant of a module. */
typedef struct {
    Str stem; /* `stdlib/core`, which its further files continue with a `-` */
    Str name, platform;
    bool listed;
    VECTOR(SourceFile) files;
    BootState state;
    Str unit;
} BootModule;

typedef struct {
    Arena arena;
    VECTOR(BootModule) modules;
} Boot;

static void *boot_resize(void *context, void *block, size_t size)
{
    (void)context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    block = realloc(block, size);
    if (!block) {
        fputs("langboot: out of memory\n", stderr);
        exit(1);
    }
    return block;
}

static bool boot_read(Boot *boot, const char *path, SourceFile *file)
{
    FILE *stream = fopen(path, "rb");
    if (!stream) {
        perror(path);
        return false;
    }
    Text text = {.allocator = boot->arena.allocator};
    char buffer[4096];
    while (!feof(stream) && !ferror(stream))
        text_append(&text, buffer, fread(buffer, 1, sizeof buffer, stream));
    bool failed = ferror(stream);
    if (failed)
        perror(path);
    fclose(stream);
    *file = (SourceFile){str_from(path), str_copy(&boot->arena, text_str(&text))};
    text_free(&text);
    return !failed;
}

static int boot_compare_files(const void *a, const void *b)
{
    return str_compare(((const SourceFile *)a)->path, ((const SourceFile *)b)->path);
}

/* Adds `folder/name[-part][.platform].src` to its module, whose first file has no part. */
static void boot_add(Boot *boot, SourceFile file, bool listed)
{
    const char *path = file.path.bytes, *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *stem_end = name + strcspn(name, "-."), *dot = name + strcspn(name, "."),
               *last_dot = strrchr(name, '.');
    BootModule found = {.stem = {path, (size_t)(stem_end - path)}, .listed = listed};
    if (last_dot && last_dot > dot)
        found.platform = (Str){dot + 1, (size_t)(last_dot - dot - 1)};
    uint32_t at = 0;
    while (at < boot->modules.count && !(str_equal(boot->modules.items[at].stem, found.stem) &&
                                         str_equal(boot->modules.items[at].platform, found.platform)))
        at++;
    if (at == boot->modules.count)
        VECTOR_PUSH(&boot->arena, boot->modules, found);
    BootModule *module = &boot->modules.items[at];
    VECTOR_PUSH(&boot->arena, module->files, file);
    if (stem_end == dot) {
        module->files.items[module->files.count - 1] = module->files.items[0];
        module->files.items[0] = file;
    }
}

static bool boot_name(Boot *boot, BootModule *module)
{
    qsort(module->files.items + 1, module->files.count - 1, sizeof(SourceFile), boot_compare_files);
    Source source;
    Ast ast = {0};
    if (source_open(&source, &boot->arena, module->files.items, 1))
        parser_run(&source, PARSE_NAME_ONLY, &ast);
    module->name = ast.module;
    if (!module->name.size)
        fprintf(stderr, "%s:1:1: error: expected a `module` line\n", module->files.items[0].path.bytes);
    return module->name.size != 0;
}

/* The runtime trusts what it embeds, so it is checked here. */
static bool boot_verify(Boot *boot, const BootModule *module, Text *messages)
{
    Unit unit;
    Text error = {.allocator = boot->arena.allocator};
    bool valid = unit_read(&boot->arena, module->unit, false, &unit, &error) &&
                 verify_unit(&boot->arena.allocator, &unit, &error);
    if (!valid)
        text_format(messages, "langboot: %.*s is malformed: %s\n", STR_ARG(module->name),
                    text_str(&error).bytes);
    text_free(&error);
    return valid;
}

static bool boot_find(void *context, Str name, FoundUnit *found, Text *reason);

static bool boot_compile(Boot *boot, BootModule *module)
{
    if (module->state != MODULE_NEW)
        return module->state == MODULE_COMPILED;
    module->state = MODULE_COMPILING;
    CompileOptions options = {.allocator = boot->arena.allocator,
                              .find = boot_find,
                              .context = boot,
                              .platform = module->platform,
                              .standard = unit_is_standard(module->name),
                              .unmarked = true,
                              .warnings = WARNINGS_AS_ERRORS};
    Text unit = {.allocator = options.allocator}, messages = {.allocator = options.allocator};
    bool compiled = compile_module(&options, module->files.items, module->files.count, &unit, &messages);
    module->unit = str_copy(&boot->arena, text_str(&unit));
    compiled = compiled && !messages.size && boot_verify(boot, module, &messages);
    fputs(text_str(&messages).bytes, stderr);
    module->state = compiled ? MODULE_COMPILED : MODULE_FAILED;
    text_free(&unit);
    text_free(&messages);
    return compiled;
}

static bool boot_find(void *context, Str name, FoundUnit *found, Text *reason)
{
    Boot *boot = context;
    for (BootModule *module = boot->modules.items; module < boot->modules.items + boot->modules.count;
         module++) {
        if (!str_equal(module->name, name))
            continue;
        if (!boot_compile(boot, module)) {
            text_add(reason,
                     module->state == MODULE_FAILED ? STR("it has errors") : STR("imports form a cycle"));
            return false;
        }
        *found = (FoundUnit){.bytes = module->unit, .origin = module->files.items[0].path, .trusted = true};
        return true;
    }
    return false;
}

static void boot_print(Boot *boot, const char *table)
{
    puts("/* Generated by langboot. */\n#include \"base/bulk.h\"\n#include \"loader/unit/embedded.h\"");
    for (unsigned i = 0; i < boot->modules.count; i++) {
        const BootModule *module = &boot->modules.items[i];
        if (!module->listed)
            continue;
        /* Every run reads std.core. */
        const char *bulk = str_equal(module->name, STR(CORE_MODULE)) ? "" : " BULK_DATA";
        printf("\nstatic const unsigned char unit_%u[]%s = {", i, bulk);
        for (size_t at = 0; at < module->unit.size; at++)
            printf("%s%u,", at % 32 ? "" : "\n", (unsigned char)module->unit.bytes[at]);
        UnitIndex index = {0};
        unit_lazy_index(&boot->arena, module->unit, &index);
        printf("\n};\nstatic const uint32_t index_%u[]%s = {", i, bulk);
        for (uint32_t at = 0; at < index.count; at++)
            printf("%s%uU,", at % 16 ? "" : "\n", (unsigned)index.items[at]);
        puts("\n};");
    }
    printf("\nconst EmbeddedUnit %s[] = {\n", table);
    for (unsigned i = 0; i < boot->modules.count; i++) {
        const BootModule *module = &boot->modules.items[i];
        if (module->listed)
            printf("    {\"%.*s\", \"%.*s\", unit_%u, sizeof unit_%u, index_%u},\n", STR_ARG(module->name),
                   STR_ARG(module->platform), i, i, i);
    }
    puts("    {0},\n};");
}

int main(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] == '-') {
        fputs("usage: langboot TABLE SOURCE... [--using SOURCE...]\n", stderr);
        return 2;
    }
    Boot boot = {.arena.allocator.resize = boot_resize};
    bool listed = true, good = true;
    for (int i = 2; i < argc && good; i++) {
        SourceFile file;
        if (strcmp(argv[i], "--using") == 0)
            listed = false;
        else if ((good = boot_read(&boot, argv[i], &file)))
            boot_add(&boot, file, listed);
    }
    for (uint32_t i = 0; i < boot.modules.count && good; i++)
        good = boot_name(&boot, &boot.modules.items[i]);
    bool named = good;
    for (uint32_t i = 0; i < boot.modules.count && named; i++)
        if (boot.modules.items[i].listed)
            good &= boot_compile(&boot, &boot.modules.items[i]);
    if (good)
        boot_print(&boot, argv[1]);
    arena_free(&boot.arena);
    return good && fflush(stdout) == 0 && !ferror(stdout) ? 0 : 1;
}
