/* Linking C functions: checking each declaration, and finding its address before anything runs. */
#include "platform/ffi/functions.h"

#include <stdlib.h>

#include "loader/unit/c_text.h"
#include "platform/ffi/state.h"

static bool c_functions_declared(Module *const *modules, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; !modules[i]->embedded && j < modules[i]->unit.functions.count; j++)
            if (modules[i]->unit.functions.items[j].kind == FUNCTION_C)
                return true;
    return false;
}

static CState *c_functions_state(CFunctions *functions, Program *program)
{
    CState *state = functions->state;
    if (!state && (state = calloc(1, sizeof *state))) {
        state->program = program;
        state->vm = functions->vm;
        state->libraries = (CLibraries){.arena = &state->arena, .root = functions->root};
        functions->state = state;
    }
    return state;
}

static void c_functions_resolve(CState *state, Linker *linker, const Module *module, CFunction *function)
{
    const UnitFunction *declaration = function->declaration;
    Text cause = {.allocator = state->arena.allocator};
    Str symbol = c_text_symbol(declaration);
    c_order_classify(function, symbol);
    function->address = c_library_find(&state->libraries, declaration->c_library, symbol, &cause);
    function->absence = str_copy(&state->arena, text_str(&cause));
    if (!function->address && !declaration->optional)
        link_problem(linker, module, declaration->line, "declares the C function %.*s, but %.*s",
                     STR_ARG(symbol), STR_ARG(function->absence));
    state->arena.failed |= cause.failed;
    text_free(&cause);
}

static void c_functions_add(CFunctions *functions, Program *program, Linker *linker, Module *module,
                            const UnitFunction *declaration)
{
    CState *state = functions->state;
    CFunction *function = ARENA_NEW(&state->arena, CFunction);
    if (!function)
        return;
    function->declaration = declaration;
    Text *cause = &state->failure;
    text_clear(cause);
    if (!c_signature_prepare(&function->signature, &state->arena, program, module, declaration, cause)) {
        if (cause->size)
            link_problem(linker, module, declaration->line, "declares the C function %.*s, but %.*s",
                         STR_ARG(declaration->name), STR_ARG(text_str(cause)));
        else
            link_problem(linker, module, declaration->line,
                         "declares the C function %.*s as %.*s, which does not fit its types or this runtime",
                         STR_ARG(declaration->name), STR_ARG(declaration->c_signature));
        return;
    }
    if (functions->check_only)
        return;
    c_functions_resolve(state, linker, module, function);

    Str key = {(const char *)&function->declaration, sizeof(void *)};
    TableValue *token = VECTOR_PUSH(&state->arena, state->functions, function)
                            ? table_add(&state->tokens, &state->arena, key, NULL)
                            : NULL;
    if (token)
        token->number = state->functions.count - 1;
}

void c_functions_link(CFunctions *functions, Program *program, Linker *linker)
{
    uint32_t count;
    Module *const *modules = link_pending(linker, &count);
    if (!c_functions_declared(modules, count))
        return;
    /* A signature of only strings and Bytes needs no import of it. */
    link_require(linker, STR(C_MODULE));
    LinkRequest request;
    while (link_next(linker, &request))
        link_missing(linker, STR(""));
    /* No library is loaded, and so none of its code is run, for a program that is refused anyway. */
    if (!link_bind(linker))
        return;

    CState *state = c_functions_state(functions, program);
    if (state) {
        state->module = link_module(linker, STR(C_MODULE));
        modules = link_pending(linker, &count);
        for (uint32_t i = 0; i < count; i++)
            for (uint32_t j = 0; !modules[i]->embedded && j < modules[i]->unit.functions.count; j++)
                if (modules[i]->unit.functions.items[j].kind == FUNCTION_C)
                    c_functions_add(functions, program, linker, modules[i],
                                    &modules[i]->unit.functions.items[j]);
    }
    program->arena.failed |= !state || state->arena.failed;
}

void c_functions_attach(CFunctions *functions, Vm *vm)
{
    *native_context(vm, CONTEXT_C_FUNCTIONS) = functions;
    functions->vm = vm;
    if (functions->state)
        functions->state->vm = vm;
}

CState *c_functions_of(Vm *vm)
{
    const CFunctions *functions = *native_context(vm, CONTEXT_C_FUNCTIONS);
    return functions ? functions->state : NULL;
}

bool c_functions_forward(CFunctions *functions, Module *module, uint32_t function, Forward *forward)
{
    const CState *state = functions->state;
    const UnitFunction *declaration = &module->unit.functions.items[function];
    Str key = {(const char *)&declaration, sizeof(void *)};
    const TableValue *token = state ? table_find(&state->tokens, key) : NULL;
    Symbol symbol;
    if (!token)
        return false;
    bool blocking = state->functions.items[token->number]->signature.blocking;
    if (!unit_find(&state->module->unit, blocking ? STR("forward_blocking") : STR("forward"), &symbol))
        return false;
    *forward = (Forward){state->module, symbol.index, token->number};
    return true;
}

void c_functions_close(CFunctions *functions)
{
    CState *state = functions->state;
    if (!state)
        return;
    functions->state = NULL;
    c_callback_retire_all(state);
    /* A thread that was abandoned is still in a library, and may never leave it. */
    if (atomic_load(&state->blocking_calls))
        return;
    c_library_close(&state->libraries);
    text_free(&state->failure);
    arena_free(&state->arena);
    free(state);
}
