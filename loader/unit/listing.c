/* Shows a unit: its interface and imports, for people or as JSON, and its code. */
#include "loader/unit/listing.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/utf8.h"
#include "loader/unit/code.h"
#include "loader/unit/file.h"
#include "loader/unit/signature.h"

/* Blocks that are nested deeper are indented no further. */
enum { DEEPEST_INDENT = 32, LONGEST_STRING = 200 };

void listing_json_string(Str text, Text *out)
{
    text_byte(out, '"');
    while (text.size) {
        uint32_t code;
        size_t size = utf8_decode(text, &code);
        if (!size)
            text_add(out, STR("\\ufffd"));
        else if (code == '"' || code == '\\' || code == '\n')
            text_format(out, "\\%c", code == '\n' ? 'n' : (char)code);
        else if (code < ' ' || code == 0x7F)
            text_format(out, "\\u%04x", (unsigned)code);
        else
            text_append(out, text.bytes, size);
        text = str_slice(text, size ? size : 1, text.size);
    }
    text_byte(out, '"');
}

static void listing_export(const Unit *unit, Symbol symbol, Text *out)
{
    text_format(out, "%s ", signature_keyword(unit, symbol));
    signature_symbol(unit, symbol, SIGNATURE_SOURCE, out);
}

static void listing_import(const Unit *unit, uint32_t import, Text *out)
{
    text_format(out, "%.*s.", STR_ARG(signature_import_module(unit, import)));
    signature_import(unit, import, SIGNATURE_SOURCE, out);
}

/* Code reaches its own module through imports too, but those are no part of what the unit needs. */
static bool listing_is_foreign(const Unit *unit, uint32_t import)
{
    return !str_equal(signature_import_module(unit, import), unit->name);
}

static bool listing_is_extern(const UnitFunction *function)
{
    return function->kind == FUNCTION_HOST || function->kind == FUNCTION_C;
}

/* For people */

/* Writes `*heading` before a list's first item. */
static void listing_item(const char **heading, Text *out)
{
    if (*heading)
        text_format(out, "\n%s\n", *heading);
    *heading = NULL;
    text_add(out, STR("  "));
}

static void listing_externs(const Unit *unit, Text *out)
{
    const char *heading = "extern functions";
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        const UnitFunction *function = &unit->functions.items[i];
        if (!listing_is_extern(function))
            continue;
        listing_item(&heading, out);
        listing_export(unit, (Symbol){SYMBOL_FUNCTION, i}, out);
        if (function->kind == FUNCTION_C)
            text_format(out, " from the C library %.*s, as %.*s%s", STR_ARG(function->c_library),
                        STR_ARG(function->c_signature), function->optional ? ", optional" : "");
        text_byte(out, '\n');
    }
}

void listing_heading(const Unit *unit, Text *out)
{
    text_format(out, "module     %.*s\nformat     %u\nplatform   %.*s\nsource     %.*s\n",
                STR_ARG(unit->name), (unsigned)unit->version,
                STR_ARG(unit->platform.size ? unit->platform : STR("any")), STR_ARG(unit->source));
    text_format(out, "interface  %016" PRIx64 "\nunsafe     %s\n", unit->interface_hash,
                unit_is_unsafe(unit) ? "yes" : "no");
}

void listing_tables(const Unit *unit, Text *out)
{
    const char *heading = "exports";
    Symbol symbol;
    for (uint32_t cursor = 0; signature_next_export(unit, &cursor, &symbol);) {
        listing_item(&heading, out);
        text_format(out, "%016" PRIx64 "  ", signature_info(unit, symbol).hash);
        listing_export(unit, symbol, out);
        text_byte(out, '\n');
    }
    heading = "modules";
    for (uint32_t i = 1; i < unit->modules.count; i++) {
        listing_item(&heading, out);
        text_format(out, "%.*s\n", STR_ARG(unit->modules.items[i].name));
    }
    heading = "imports";
    for (uint32_t i = 0; i < unit->imports.count; i++) {
        const UnitImport *import = &unit->imports.items[i];
        if (!listing_is_foreign(unit, i))
            continue;
        listing_item(&heading, out);
        text_format(out, "%016" PRIx64 "  %-10s  ", import->hash,
                    signature_import_kind((ImportKind)import->kind));
        listing_import(unit, i, out);
        text_byte(out, '\n');
    }
    listing_externs(unit, out);
}

/* Code, which need not have passed the verifier */

static void listing_use(const Unit *unit, const UnitFunction *function, const UnitUse *use, Text *out)
{
    listing_import(unit, use->import, out);
    for (uint32_t i = 0; i < unit->imports.items[use->import].generics.count; i++) {
        text_add(out, i ? STR(", ") : STR(" with "));
        signature_type(unit, use->arguments[i], &function->generics, SIGNATURE_SOURCE, out);
    }
}

static void listing_string(Str text, Text *out)
{
    listing_json_string(str_slice(text, 0, text.size < LONGEST_STRING ? text.size : LONGEST_STRING), out);
    text_add(out, text.size > LONGEST_STRING ? STR("...") : STR(""));
}

static void listing_operand(char letter, uint32_t number, const Instruction *instruction, Text *out)
{
    if (letter == 'D' || letter == 'R') {
        text_byte(out, '(');
        for (uint32_t i = 0; i < number; i++)
            text_format(out, "%sr%u", i ? ", " : "", (unsigned)instruction->list[i]);
        text_byte(out, ')');
    } else if (letter == 'i') {
        text_format(out, "%" PRId64, (int64_t)instruction->bits);
    } else if (letter == 'x') {
        char digits[NUMBER_TEXT_SIZE];
        double value;
        memcpy(&value, &instruction->bits, sizeof value);
        text_append(out, digits, number_format_float(value, digits));
    } else if (letter == 'n') {
        text_format(out, "%u", (unsigned)number);
    } else {
        text_format(out, "%c%u", letter == 'd' ? 'r' : letter, (unsigned)number);
    }
}

/* Says what a row of one of the unit's tables holds. */
static void listing_comment(const Unit *unit, const UnitFunction *function, char letter, uint32_t row,
                            Text *out)
{
    uint32_t rows = letter == 'u'   ? unit->uses.count
                    : letter == 's' ? unit->strings.count
                    : letter == 'f' ? unit->functions.count
                    : letter == 'g' ? unit->globals.count
                                    : 0;
    if (row >= rows)
        return;
    text_add(out, STR("  ; "));
    if (letter == 'u')
        listing_use(unit, function, &unit->uses.items[row], out);
    else if (letter == 's')
        listing_string(unit->strings.items[row], out);
    else
        listing_string(letter == 'f' ? unit->functions.items[row].name : unit->globals.items[row].name, out);
}

static void listing_instruction(const Unit *unit, const UnitFunction *function,
                                const Instruction *instruction, Text *out)
{
    const char *letters = code_operands(instruction->op);
    text_add(out, str_from(code_name(instruction->op)));
    for (size_t i = 0; letters[i]; i++) {
        text_add(out, i ? STR(", ") : STR(" "));
        listing_operand(letters[i], instruction->operands[i], instruction, out);
    }
    for (size_t i = 0; letters[i]; i++)
        listing_comment(unit, function, letters[i], instruction->operands[i], out);
    text_byte(out, '\n');
}

static void listing_registers(const Unit *unit, const UnitFunction *function, Reader *reader, Text *out)
{
    uint64_t count = (uint64_t)function->parameter_count + code_read_u32(reader);
    for (uint32_t i = 0; i < count && !reader->failed; i++) {
        uint32_t type = i < function->parameter_count ? function->parameters[i].type : code_read_u32(reader);
        text_format(out, "  r%u: ", (unsigned)i);
        if (type < unit->types.count && !reader->failed)
            signature_type(unit, type, &function->generics, SIGNATURE_SOURCE, out);
        else
            text_byte(out, '?');
        text_byte(out, '\n');
    }
}

static void listing_function(const Unit *unit, uint32_t index, Text *out)
{
    static const char kinds[FUNCTION_KIND_COUNT][8] = {"fn", [FUNCTION_CLOSURE] = "closure", "default",
                                                       "init", "test"};
    const UnitFunction *function = &unit->functions.items[index];
    text_format(out, "f%u: %s ", (unsigned)index, kinds[function->kind]);
    signature_symbol(unit, (Symbol){SYMBOL_FUNCTION, index}, SIGNATURE_SOURCE, out);
    text_byte(out, '\n');

    Reader reader = code_reader(function->code);
    listing_registers(unit, function, &reader, out);
    LineReader lines = code_lines(function);
    uint32_t list[LIMIT_OPERANDS], depth = 0;
    for (uint32_t position = 0; reader.at < reader.end; position++) {
        Instruction instruction;
        if (!code_read(&reader, &instruction, list)) {
            text_add(out, STR("  the rest cannot be decoded\n"));
            return;
        }
        Opcode op = instruction.op;
        depth -= depth && (op == OP_END || op == OP_CATCH);
        text_format(out, "  %4u  line %-4u  %*s", (unsigned)position, (unsigned)code_next_line(&lines),
                    2 * (int)(depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT), "");
        listing_instruction(unit, function, &instruction, out);
        depth += op == OP_BLOCK || op == OP_LOOP || op == OP_TRY || op == OP_CATCH;
    }
}

void listing_code(const Unit *unit, Text *out)
{
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        if (unit_has_code(&unit->functions.items[i])) {
            text_byte(out, '\n');
            listing_function(unit, i, out);
        }
    }
}

/* As JSON */

typedef struct {
    Text *out;
    Text value; /* a string in the making */
    bool first; /* nothing is in the innermost array or object yet */
} Json;

/* `key` is NULL in an array. */
static void json_next(Json *json, const char *key)
{
    text_add(json->out, json->first ? STR("") : STR(", "));
    if (key)
        text_format(json->out, "\"%s\": ", key);
    json->first = false;
}

static void json_open(Json *json, const char *key, char bracket)
{
    json_next(json, key);
    text_byte(json->out, (uint8_t)bracket);
    json->first = true;
}

static void json_close(Json *json, char bracket)
{
    text_byte(json->out, (uint8_t)bracket);
    json->first = false;
}

static void json_string(Json *json, const char *key, Str text)
{
    json_next(json, key);
    listing_json_string(text, json->out);
}

static void json_value(Json *json, const char *key)
{
    json_string(json, key, text_str(&json->value));
    json->value.size = 0;
}

static void json_number(Json *json, const char *key, uint32_t number)
{
    json_next(json, key);
    text_format(json->out, "%u", (unsigned)number);
}

static void json_bool(Json *json, const char *key, bool truth)
{
    json_next(json, key);
    text_add(json->out, truth ? STR("true") : STR("false"));
}

/* As a string, since most readers of JSON would round 64 bits. */
static void json_hash(Json *json, const char *key, uint64_t hash)
{
    text_format(&json->value, "%016" PRIx64, hash);
    json_value(json, key);
}

static void json_exports(Json *json, const Unit *unit)
{
    json_open(json, "exports", '[');
    Symbol symbol;
    for (uint32_t cursor = 0; signature_next_export(unit, &cursor, &symbol);) {
        SymbolInfo info = signature_info(unit, symbol);
        json_open(json, NULL, '{');
        json_string(json, "name", info.name);
        json_string(json, "kind", str_from(signature_keyword(unit, symbol)));
        signature_symbol(unit, symbol, SIGNATURE_SOURCE, &json->value);
        json_value(json, "signature");
        json_hash(json, "hash", info.hash);
        json_number(json, "line", info.line);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void json_imports(Json *json, const Unit *unit)
{
    json_open(json, "imports", '[');
    for (uint32_t i = 0; i < unit->imports.count; i++) {
        const UnitImport *import = &unit->imports.items[i];
        if (!listing_is_foreign(unit, i))
            continue;
        json_open(json, NULL, '{');
        json_string(json, "module", signature_import_module(unit, i));
        if (import->owner != NO_INDEX)
            text_format(&json->value, "%.*s%s", STR_ARG(unit->imports.items[import->owner].name),
                        import->name.size ? "." : "");
        text_add(&json->value, import->name);
        json_value(json, "name");
        json_string(json, "kind", str_from(signature_import_kind((ImportKind)import->kind)));
        signature_import(unit, i, SIGNATURE_SOURCE, &json->value);
        json_value(json, "signature");
        json_hash(json, "hash", import->hash);
        json_number(json, "line", import->line);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void json_externs(Json *json, const Unit *unit)
{
    json_open(json, "externs", '[');
    for (uint32_t i = 0; i < unit->functions.count; i++) {
        const UnitFunction *function = &unit->functions.items[i];
        if (!listing_is_extern(function))
            continue;
        json_open(json, NULL, '{');
        json_string(json, "name", function->name);
        signature_symbol(unit, (Symbol){SYMBOL_FUNCTION, i}, SIGNATURE_SOURCE, &json->value);
        json_value(json, "signature");
        if (function->kind == FUNCTION_C) {
            json_string(json, "library", function->c_library);
            json_string(json, "c_signature", function->c_signature);
            json_bool(json, "optional", function->optional);
        }
        json_close(json, '}');
    }
    json_close(json, ']');
}

void listing_json(const Unit *unit, bool code, Text *out)
{
    Json json = {out, {.allocator = out->allocator}, true};
    json_open(&json, NULL, '{');
    json_string(&json, "name", unit->name);
    json_number(&json, "format_version", unit->version);
    json_string(&json, "platform", unit->platform);
    json_string(&json, "source", unit->source);
    json_hash(&json, "interface_hash", unit->interface_hash);
    json_bool(&json, "unsafe", unit_is_unsafe(unit));
    json_exports(&json, unit);
    json_open(&json, "modules", '[');
    for (uint32_t i = 1; i < unit->modules.count; i++)
        json_string(&json, NULL, unit->modules.items[i].name);
    json_close(&json, ']');
    json_imports(&json, unit);
    json_externs(&json, unit);
    if (code) {
        listing_code(unit, &json.value);
        json_value(&json, "code");
    }
    json_close(&json, '}');
    out->failed |= json.value.failed;
    text_free(&json.value);
}
