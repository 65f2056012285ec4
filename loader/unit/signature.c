/* Signatures as text, and their hashes. Recursion here is bounded by LIMIT_TYPE_DEPTH. */
#include "base/compact.h"

#include "loader/unit/signature.h"

#include <stdlib.h>

#include "base/hash.h"
#include "loader/unit/code.h"

/* Rows are shared, so a small unit can hold a vast signature. People are shown only its start. */
enum { LONGEST_SHOWN = 1 << 16 };

typedef struct {
    const Unit *unit;
    const Generics *generics;
    SignatureStyle style;
    Text *out;
    size_t start;
} Printer;

static bool print_is_full(const Printer *p)
{
    return p->style != SIGNATURE_CANONICAL && p->out->size - p->start > LONGEST_SHOWN;
}

static void print_name(const Printer *p, Str name)
{
    if (!print_is_full(p))
        text_add(p->out, name);
}

static void print_word(const Printer *p, const char *word)
{
    print_name(p, str_from(word));
}

void signature_unnamed_parameter(uint32_t position, Text *out)
{
    if (position < 4)
        text_byte(out, (uint8_t)('T' + position));
    else
        text_format(out, "T%u", (unsigned)position);
}

static void print_parameter(const Printer *p, uint32_t position)
{
    const Generics *generics = p->generics;
    if (p->style == SIGNATURE_CANONICAL)
        text_format(p->out, "$%u", (unsigned)position);
    else if (generics && generics->names && position < generics->count && generics->names[position].size)
        print_name(p, generics->names[position]);
    else
        signature_unnamed_parameter(position, p->out);
}

static void print_type(const Printer *p, uint32_t index);

static void print_types(const Printer *p, const char *open, const uint32_t *types, uint32_t count,
                        const char *close)
{
    print_word(p, open);
    for (uint32_t i = 0; i < count && !print_is_full(p); i++) {
        print_word(p, i ? ", " : "");
        print_type(p, types[i]);
    }
    print_word(p, close);
}

static void print_result(const Printer *p, uint32_t index)
{
    const UnitType *type = unit_type(p->unit, index);
    if (type->kind != TYPE_TUPLE || type->count) {
        print_word(p, " -> ");
        print_type(p, index);
    }
}

static void print_type(const Printer *p, uint32_t index)
{
    static const char simple[][8] = {"bool", "int", "float", "string", "Bytes"};
    const UnitType *type = unit_type(p->unit, index);
    switch ((TypeKind)type->kind) {
    case TYPE_LIST:
        print_types(p, "[", type->arguments, 1, "]");
        break;
    case TYPE_OPTION: {
        bool function = unit_type(p->unit, type->arguments[0])->kind == TYPE_FUNCTION;
        print_types(p, function ? "(" : "", type->arguments, 1, function ? ")?" : "?");
        break;
    }
    case TYPE_TUPLE:
        print_types(p, "(", type->arguments, type->count, type->count == 1 ? ",)" : ")");
        break;
    case TYPE_FUNCTION:
        print_types(p, "fn(", type->arguments, type->count - 1U, ")");
        print_result(p, type->arguments[type->count - 1]);
        break;
    case TYPE_NAMED:
        if (p->style != SIGNATURE_SOURCE) {
            print_name(p, signature_import_module(p->unit, type->index));
            print_word(p, ".");
        }
        print_name(p, unit_import(p->unit, type->index)->name);
        if (type->count)
            print_types(p, "<", type->arguments, type->count, ">");
        break;
    case TYPE_PARAMETER:
        print_parameter(p, type->index);
        break;
    case TYPE_NEVER:
        print_word(p, "never");
        break;
    default:
        print_word(p, simple[type->kind]);
    }
}

static void print_generics(const Printer *p)
{
    for (uint32_t i = 0; i < p->generics->count; i++) {
        print_word(p, i ? ", " : "<");
        print_parameter(p, i);
        const char *separator = ": ";
        for (uint32_t k = 0; k < p->generics->bounds.count; k++) {
            if (p->generics->bounds.items[k].position == i) {
                print_types(p, separator, &p->generics->bounds.items[k].type, 1, "");
                separator = " + ";
            }
        }
        if (p->generics->ordered >> i & 1) {
            print_word(p, separator);
            print_word(p, "Ord");
        }
    }
    print_word(p, p->generics->count ? ">" : "");
}

/* A private field is not part of the interface, but whether others can build the record is. */
static void print_members(const Printer *p, const Member *members, uint32_t count, bool declared)
{
    const char *separator = "";
    bool sealed = false;
    print_word(p, "(");
    for (const Member *member = members; count--; member++) {
        bool has_default = declared && member->fallback != NO_INDEX;
        if (declared && member->flags & MEMBER_PRIVATE) {
            sealed |= !has_default;
            continue;
        }
        print_word(p, separator);
        print_word(p, declared && member->flags & MEMBER_VAR ? "var " : "");
        print_name(p, member->name);
        if (p->style == SIGNATURE_CANONICAL || !str_equal(member->name, STR("self"))) {
            print_word(p, ": ");
            print_type(p, member->type);
        }
        print_word(p, has_default ? " = ..." : "");
        separator = ", ";
    }
    print_word(p, sealed ? separator : "");
    print_word(p, sealed ? "private ...)" : ")");
}

static void print_function(Printer *p, const UnitFunction *function)
{
    p->generics = &function->generics;
    print_generics(p);
    print_members(p, function->parameters, function->parameter_count, true);
    print_result(p, function->result);
    if (function->kind == FUNCTION_PLAIN && function->owner != NO_INDEX &&
        p->unit->declarations.items[function->owner].kind == DECLARATION_INTERFACE)
        print_word(p, " { ... }");
}

static bool signature_is_private_type(const Unit *unit, uint32_t type)
{
    const UnitImport *import = unit_import(unit, unit_type(unit, type)->index);
    Symbol symbol;
    return import->module == 0 && unit_find(unit, import->name, &symbol) &&
           !signature_info(unit, symbol).exported;
}

static void print_declaration(Printer *p, const UnitDeclaration *declaration)
{
    p->generics = &declaration->generics;
    print_generics(p);
    if (declaration->kind == DECLARATION_RECORD)
        print_members(p, declaration->cases[0].fields, declaration->cases[0].field_count, true);
    const char *separator = ": ";
    for (uint32_t i = 0; i < declaration->implementation_count; i++) {
        if (!signature_is_private_type(p->unit, declaration->implementations[i].type)) {
            print_types(p, separator, &declaration->implementations[i].type, 1, "");
            separator = ", ";
        }
    }
    if (declaration->compare != NO_INDEX) {
        print_word(p, separator);
        print_word(p, "Ord");
    }
    if (declaration->kind != DECLARATION_ENUM)
        return;
    print_word(p, " {");
    for (uint32_t i = 0; i < declaration->case_count; i++) {
        const UnitCase *item = &declaration->cases[i];
        print_word(p, i ? ", " : " ");
        print_name(p, item->name);
        if (item->field_count)
            print_members(p, item->fields, item->field_count, true);
    }
    print_word(p, " }");
}

static void print_end(const Printer *p)
{
    if (print_is_full(p))
        text_add(p->out, STR("..."));
}

void signature_type(const Unit *unit, uint32_t type, const Generics *generics, SignatureStyle style,
                    Text *out)
{
    Printer p = {unit, generics, style, out, out->size};
    print_type(&p, type);
    print_end(&p);
}

void signature_symbol(const Unit *unit, Symbol symbol, SignatureStyle style, Text *out)
{
    Printer p = {unit, NULL, style, out, out->size};
    print_name(&p, signature_info(unit, symbol).name);
    switch (symbol.kind) {
    case SYMBOL_FUNCTION:
        print_function(&p, unit_function(unit, symbol.index));
        break;
    case SYMBOL_DECLARATION:
        print_declaration(&p, &unit->declarations.items[symbol.index]);
        break;
    case SYMBOL_GLOBAL:
        print_types(&p, ": ", &unit->globals.items[symbol.index].type, 1, "");
        break;
    case SYMBOL_ALIAS:
        print_word(&p, " from ");
        print_name(&p, unit->modules.items[unit->aliases.items[symbol.index].module].name);
        break;
    }
    print_end(&p);
}

void signature_import(const Unit *unit, uint32_t index, SignatureStyle style, Text *out)
{
    const UnitImport *import = unit_import(unit, index);
    Printer p = {unit, &import->generics, style, out, out->size};
    /* The type parameters of a field or case are all its owner's. */
    bool function =
        import->kind == IMPORT_CALL || import->kind == IMPORT_HOLD || import->kind == IMPORT_IMPLEMENT;
    bool early = import->owner != NO_INDEX && !function && style != SIGNATURE_CANONICAL;
    if (import->owner != NO_INDEX) {
        print_name(&p, unit_import(unit, import->owner)->name);
        if (early)
            print_generics(&p);
        print_word(&p, import->name.size ? "." : "");
    }
    print_name(&p, import->name);
    if (!early)
        print_generics(&p);
    switch ((ImportKind)import->kind) {
    case IMPORT_CALL:
    case IMPORT_HOLD:
    case IMPORT_IMPLEMENT:
        print_members(&p, import->members, import->member_count, false);
        print_result(&p, import->type);
        break;
    case IMPORT_CONSTRUCT:
    case IMPORT_COPY:
    case IMPORT_MATCH:
        if (import->member_count || !import->name.size)
            print_members(&p, import->members, import->member_count, false);
        break;
    case IMPORT_CLOSED:
        print_word(&p, " {");
        for (uint32_t i = 0; i < import->member_count; i++) {
            print_word(&p, i ? ", " : " ");
            print_name(&p, import->members[i].name);
        }
        print_word(&p, " }");
        break;
    case IMPORT_TYPE:
    case IMPORT_TEST:
        break;
    default:
        print_types(&p, ": ", &import->type, 1, "");
    }
    print_end(&p);
}

const char *signature_declaration_kind(DeclarationKind kind)
{
    return kind == DECLARATION_RECORD ? "record" : kind == DECLARATION_ENUM ? "enum" : "interface";
}

const char *signature_keyword(const Unit *unit, Symbol symbol)
{
    switch (symbol.kind) {
    case SYMBOL_FUNCTION:
        return "fn";
    case SYMBOL_DECLARATION: {
        const UnitDeclaration *declaration = &unit->declarations.items[symbol.index];
        return declaration->open ? "open enum" : signature_declaration_kind(declaration->kind);
    }
    case SYMBOL_GLOBAL:
        return unit->globals.items[symbol.index].variable ? "var" : "let";
    default:
        return "import";
    }
}

const char *signature_import_kind(ImportKind kind)
{
    static const char names[IMPORT_KIND_COUNT][12] = {
        "type",      "call",  "hold",   "get_global", "set_global", "get_field", "set_field",
        "construct", "match", "closed", "test",       "convert",    "implement", "copy",
    };
    return names[kind];
}

Str signature_import_module(const Unit *unit, uint32_t import)
{
    uint32_t owner = unit_import(unit, import)->owner;
    return unit->modules.items[unit_import(unit, owner == NO_INDEX ? import : owner)->module].name;
}

#define SYMBOL_INFO(row, exported) ((SymbolInfo){(row).name, exported, (row).line, (row).hash})

SymbolInfo signature_info(const Unit *unit, Symbol symbol)
{
    uint32_t i = symbol.index;
    switch (symbol.kind) {
    case SYMBOL_FUNCTION:
        return SYMBOL_INFO(*unit_function(unit, i), unit_function(unit, i)->exported);
    case SYMBOL_DECLARATION:
        return SYMBOL_INFO(unit->declarations.items[i], unit->declarations.items[i].exported);
    case SYMBOL_GLOBAL:
        return SYMBOL_INFO(unit->globals.items[i], unit->globals.items[i].exported);
    default:
        return SYMBOL_INFO(unit->aliases.items[i], true);
    }
}

bool signature_next_export(const Unit *unit, uint32_t *cursor, Symbol *symbol)
{
    const Symbol ends[] = {{SYMBOL_DECLARATION, unit->declarations.count},
                           {SYMBOL_FUNCTION, unit->functions.count},
                           {SYMBOL_GLOBAL, unit->globals.count},
                           {SYMBOL_ALIAS, unit->aliases.count}};
    uint32_t first = 0;
    for (size_t table = 0; table < COUNT_OF(ends); first += ends[table++].index) {
        while (*cursor - first < ends[table].index) {
            *symbol = (Symbol){ends[table].kind, (*cursor)++ - first};
            if (signature_info(unit, *symbol).exported)
                return true;
        }
    }
    return false;
}

static uint64_t *signature_hash_field(Unit *unit, Symbol symbol)
{
    switch (symbol.kind) {
    case SYMBOL_FUNCTION:
        return &unit->functions.items[symbol.index].hash;
    case SYMBOL_DECLARATION:
        return &unit->declarations.items[symbol.index].hash;
    case SYMBOL_GLOBAL:
        return &unit->globals.items[symbol.index].hash;
    default:
        return &unit->aliases.items[symbol.index].hash;
    }
}

static void signature_begin(Text *text, const char *keyword, Str module)
{
    text->size = 0;
    text_add(text, str_from(keyword));
    text_byte(text, ' ');
    text_add(text, module);
    text_byte(text, '.');
}

void signature_alias(Str module, Str name, Str from, Text *out)
{
    UnitModule modules[] = {{.name = module}, {.name = from}};
    Unit unit = {.modules.items = modules, .aliases.items = &(UnitAlias){.name = name, .module = 1}};
    Symbol symbol = {SYMBOL_ALIAS, 0};
    signature_begin(out, signature_keyword(&unit, symbol), module);
    signature_symbol(&unit, symbol, SIGNATURE_CANONICAL, out);
}

/* A function that is called just as it is declared has the same hash in both units. */
static const char *signature_import_keyword(const UnitImport *import)
{
    if (import->kind == IMPORT_TYPE)
        return signature_declaration_kind(import->declaration_kind);
    return import->kind == IMPORT_CALL ? "fn" : signature_import_kind(import->kind);
}

static int signature_compare_hashes(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

bool signature_hash_unit(Arena *scratch, Unit *unit)
{
    Text text = {.allocator = scratch->allocator};
    for (uint32_t i = 0; i < unit->imports.count; i++) {
        UnitImport *import = &unit->imports.items[i];
        signature_begin(&text, signature_import_keyword(import), signature_import_module(unit, i));
        signature_import(unit, i, SIGNATURE_CANONICAL, &text);
        import->hash = hash_bytes(text_str(&text).bytes, text.size, 0);
    }

    VECTOR(uint64_t) hashes = {0};
    bool ok = true;
    Symbol symbol;
    for (uint32_t cursor = 0; ok && signature_next_export(unit, &cursor, &symbol);) {
        signature_begin(&text, signature_keyword(unit, symbol), unit->name);
        signature_symbol(unit, symbol, SIGNATURE_CANONICAL, &text);
        uint64_t hash = hash_bytes(text_str(&text).bytes, text.size, 0);
        *signature_hash_field(unit, symbol) = hash;
        ok = VECTOR_PUSH(scratch, hashes, hash);
    }

    if (hashes.count)
        qsort(hashes.items, hashes.count, sizeof *hashes.items, signature_compare_hashes);
    text.size = 0;
    for (uint32_t i = 0; i < hashes.count; i++)
        code_write_fixed64(&text, hashes.items[i]);
    unit->interface_hash = hash_bytes(text_str(&text).bytes, text.size, 0);
    ok = ok && !text.failed;
    text_free(&text);
    return ok;
}
