/* Proves that a program's regular expressions need no utf8proc, so that it can do with the small runtime. The
 * proof is only for patterns that are literals in the call; any other may come from the user. */
#include "loader/unit/code.h"
#include "tools/pack/steps.h"

/* Errs towards true: it does not ask whether the text is escaped, or in a class. */
static bool patterns_may_be_unicode(Str pattern)
{
    bool in_flags = false;
    for (size_t i = 1; i < pattern.size; i++) {
        char before = pattern.bytes[i - 1], byte = pattern.bytes[i];
        if ((before == '\\' && (byte == 'p' || byte == 'P')) || (in_flags && byte == 'u'))
            return true;
        in_flags = (before == '(' && byte == '?') || (in_flags && !strchr(":)<", byte));
    }
    return false;
}

static bool patterns_is_compile(const Module *module, uint32_t import, const Module *regex)
{
    const UnitImport *row = &module->unit.imports.items[import];
    return module->bindings[import].module == regex && row->owner == NO_INDEX &&
           str_equal(row->name, STR("compile"));
}

/* No branch leads between two instructions that open or end no block, so a call that follows a literal
 * directly is given that literal. */
static bool patterns_in_function(const Module *module, const UnitFunction *function, const Module *regex)
{
    const Unit *unit = &module->unit;
    Reader reader = code_reader(function->code);
    for (uint32_t left = code_read_u32(&reader); left && !reader.failed; left--)
        code_read_u32(&reader);
    uint32_t list[LIMIT_OPERANDS];
    Instruction before = {.op = OP_END}, now;
    for (; reader.at < reader.end; before = now) {
        if (!code_read(&reader, &now, list))
            return false;
        if ((now.op != OP_CALL && now.op != OP_HOLD) || now.operands[1] >= unit->uses.count ||
            !patterns_is_compile(module, unit->uses.items[now.operands[1]].import, regex))
            continue;
        bool literal = now.op == OP_CALL && now.operands[2] == 1 && before.op == OP_STRING &&
                       before.operands[0] == list[0] && before.operands[1] < unit->strings.count;
        if (!literal || patterns_may_be_unicode(unit->strings.items[before.operands[1]]))
            return false;
    }
    return true;
}

bool pack_has_plain_regex(const Linker *linker)
{
    const Module *regex = link_module(linker, STR("std.regex"));
    uint32_t count;
    Module *const *modules = link_pending(linker, &count);
    for (uint32_t m = 0; regex && m < count; m++) {
        const Unit *unit = &modules[m]->unit;
        for (uint32_t i = 0; !modules[m]->embedded && i < unit->functions.count; i++)
            if (!patterns_in_function(modules[m], &unit->functions.items[i], regex))
                return false;
    }
    return regex != NULL;
}
