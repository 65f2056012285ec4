/* The interpreter. Everything that is rare leaves it for vm/run.c, so that the loop needs few registers.
 * A safepoint's key is a return address, or 1 past an instruction that stops, or 2 past the head of a loop.
 */
#include "vm/threaded/interpret.h"

#include "vm/ir/fold.h"
#include "vm/string.h"

#ifdef LANG_SWITCH_DISPATCH
#define DO(NAME) case DO_##NAME:
#define DISPATCH() goto dispatch
#else
#define DO(NAME) do_##NAME:
#define DISPATCH() goto * pc->handler /* NOLINT(bugprone-macro-parentheses) */
#endif

#define NEXT(cells)    \
    do {               \
        pc += (cells); \
        DISPATCH();    \
    } while (0)

#define A fp[pc[1].a]
#define B fp[pc[1].b]
#define C fp[pc[1].c]
#define D fp[pc[1].d]
#define K pc[2].k
#define FIELD ((Slot *)B.object)[pc[1].c]

/* Every branch that is taken uses fuel, which is cheaper than telling the loops from the others. */
#define JUMP(bytes)                                                     \
    do {                                                                \
        distance = (bytes);                                             \
        pc = (const Cell *)(const void *)((const char *)pc + distance); \
        if (UNLIKELY(--fuel < 0))                                       \
            goto poll;                                                  \
        DISPATCH();                                                     \
    } while (0)

#define BRANCH(NAME, cells, condition) \
    DO(NAME)                           \
    if (condition)                     \
        JUMP(pc[1].to);                \
    NEXT(cells)

#define ASSIGN(NAME, cells, member, value) \
    DO(NAME) A.member = (value);           \
    NEXT(cells)

#define CHECKED(NAME, cells, operation, x, y)                          \
    DO(NAME)                                                           \
    {                                                                  \
        int64_t result;                                                \
        if (UNLIKELY(__builtin_##operation##_overflow(x, y, &result))) \
            goto overflow;                                             \
        A.i = result;                                                  \
    }                                                                  \
    NEXT(cells)

#define CHECK_INDEX(index, length)                     \
    do {                                               \
        if (UNLIKELY((index) >= (uint64_t)(length))) { \
            vm->operands[0].u = (index);               \
            vm->operands[1].i = (length);              \
            STOP(EXIT_INDEX);                          \
        }                                              \
    } while (0)

/* STOP leaves at the safepoint of this instruction. LEAVE is for an exit that has none, or has set its own
 * key. */
#define STOP(why)   \
    do {            \
        exit = why; \
        goto stop;  \
    } while (0)

#define LEAVE(why)  \
    do {            \
        exit = why; \
        goto leave; \
    } while (0)

/* A function that has no threaded code has a stub that leaves, so a call needs no test for that. */
#define CALL(count, callee_function)                        \
    {                                                       \
        Function *function = (callee_function);             \
        fp = interpret_arguments(pc, fp, count);            \
        fp[-1].pointer = pc + 4;                            \
        pc = function->code;                                \
        if (UNLIKELY(--fuel < 0 || fp > vm->stack_limit)) { \
            vm->operands[0].pointer = function;             \
            LEAVE(EXIT_ENTER);                              \
        }                                                   \
    }                                                       \
    DISPATCH()

/* The cell before the return address says where the caller's frame is, and where it wants the results. */
#define RETURN(count, first)                                              \
    {                                                                     \
        Slot x = first, y = (count) > 1 ? B : x, z = (count) > 2 ? C : x; \
        pc = fp[-1].pointer;                                              \
        fp -= pc[-1].a;                                                   \
        fp[pc[-1].b] = x;                                                 \
        if ((count) > 1)                                                  \
            fp[pc[-1].c] = y;                                             \
        if ((count) > 2)                                                  \
            fp[pc[-1].d] = z;                                             \
    }                                                                     \
    DISPATCH()

#define NEW(count, cells, fill)                             \
    {                                                       \
        Slot *object = vm->heap.next;                       \
        if (UNLIKELY(vm->heap.limit - object <= (count))) { \
            vm->operands[0].i = 1 + (count);                \
            STOP(EXIT_COLLECT);                             \
        }                                                   \
        vm->heap.next = object + 1 + (count);               \
        object[0] = K;                                      \
        fill;                                               \
        A.object = (Object *)object;                        \
    }                                                       \
    NEXT(cells)

#define PUSH(NAME, store)                                  \
    DO(NAME)                                               \
    {                                                      \
        List *list = B.list;                               \
        if (UNLIKELY(list->size >= list->array->capacity)) \
            goto push_slowly;                              \
        size_t at = (size_t)list->size++;                  \
        store;                                             \
    }                                                      \
    NEXT(2)

static ALWAYS_INLINE Slot *interpret_arguments(const Cell *pc, Slot *fp, int count)
{
    Slot *callee = fp + pc[1].a;
    if (count > 0)
        callee[0] = B;
    if (count > 1)
        callee[1] = C;
    if (count > 2)
        callee[2] = D;
    return callee;
}

/* See Reciprocal. A multiplier that `adds` is one that looks negative, so its sign stands in for that
 * flag. */
static ALWAYS_INLINE int64_t interpret_quotient(int64_t x, const Cell *pc)
{
    int64_t multiplier = pc[3].k.i;
#ifdef __SIZEOF_INT128__
    uint64_t high = (uint64_t)((__int128_t)x * multiplier >> 64);
#else
    uint64_t high = fold_multiply_high((uint64_t)x, (uint64_t)multiplier) - (uint64_t)(x >> 63 & multiplier) -
                    (uint64_t)(multiplier >> 63 & x);
#endif
    return ((int64_t)(high + (uint64_t)(multiplier >> 63 & x)) >> pc[1].c) - (x >> 63);
}

/* Many CPUs divide 32 bits several times as fast as 64. */
static ALWAYS_INLINE bool interpret_narrow(Slot x, Slot y)
{
    return (x.u | y.u) >> 32 == 0;
}

static ALWAYS_INLINE int32_t interpret_case(const Cell *pc, int64_t subject)
{
    uint64_t position = (uint64_t)subject - K.u;
    return position < pc[3].k.u ? pc[4 + (size_t)position].to : pc[1].to;
}

static ALWAYS_INLINE Slot *interpret_item(const Cell *pc, const Array *array, Slot index)
{
    return (Slot *)&array->slots[(size_t)index.i * pc[2].a + pc[2].b];
}

static ALWAYS_INLINE void interpret_count_target(Targets *seen, const void *key)
{
    size_t i = 0;
    while (i < MOST_TARGETS && seen->keys[i] != key && seen->keys[i])
        i++;
    if (i < MOST_TARGETS)
        seen->keys[i] = key;
    seen->counts[i]++;
}

/* NOLINTNEXTLINE(readability-function-size) */
Exit interpret(Vm *vm, const Cell *pc, Slot *fp)
{
    /* In a register while the loop runs. It is written back around all that may charge it. */
    int64_t fuel = vm->fuel;
    ptrdiff_t distance;
    Exit exit;
#ifndef LANG_SWITCH_DISPATCH
    static const void *const handlers[] = {
#define ACTION(NAME) &&do_##NAME,
#include "vm/threaded/actions.def"
#undef ACTION
    };
    vm->handlers = handlers;
#endif
    if (!pc)
        return EXIT_FINISHED;
    DISPATCH();

    /* clang-format off */
#ifdef LANG_SWITCH_DISPATCH
dispatch:
    switch (pc->action)
#endif
    {
    DO(MOVE)     A = B; NEXT(2);
    DO(MOVE_TWO) A = B; C = D; NEXT(2);
    DO(CONSTANT) A = K; NEXT(3);

    CHECKED(ADD,        2, add, B.i, C.i);
    CHECKED(ADD_K,      3, add, B.i, K.i);
    CHECKED(SUB,        2, sub, B.i, C.i);
    CHECKED(SUB_FROM_K, 3, sub, K.i, B.i);
    CHECKED(MUL,        2, mul, B.i, C.i);
    CHECKED(MUL_K,      3, mul, B.i, K.i);
    DO(DIV)
        if (UNLIKELY(C.i == 0))
            STOP(EXIT_DIVIDE_BY_ZERO);
        if (UNLIKELY(C.i == -1 && B.i == INT64_MIN))
            goto overflow;
        A.i = interpret_narrow(B, C) ? (uint32_t)B.u / (uint32_t)C.u : B.i / C.i;
        NEXT(2);
    DO(REM)
        if (UNLIKELY(C.i == 0))
            STOP(EXIT_DIVIDE_BY_ZERO);
        A.i = interpret_narrow(B, C) ? (uint32_t)B.u % (uint32_t)C.u : C.i == -1 ? 0 : B.i % C.i;
        NEXT(2);
    ASSIGN(DIV_K,      4, i, interpret_quotient(B.i, pc));
    ASSIGN(REM_K,      4, i, B.i - interpret_quotient(B.i, pc) * K.i);
    ASSIGN(ADD_WRAP,   2, u, B.u + C.u);
    ASSIGN(ADD_WRAP_K, 3, u, B.u + K.u);
    ASSIGN(SUB_WRAP,   2, u, B.u - C.u);
    ASSIGN(MUL_WRAP,   2, u, B.u * C.u);
    ASSIGN(MUL_WRAP_K, 3, u, B.u * K.u);
    ASSIGN(AND,        2, u, B.u & C.u);
    ASSIGN(AND_K,      3, u, B.u & K.u);
    ASSIGN(OR,         2, u, B.u | C.u);
    ASSIGN(OR_K,       3, u, B.u | K.u);
    ASSIGN(XOR,        2, u, B.u ^ C.u);
    ASSIGN(XOR_K,      3, u, B.u ^ K.u);
    ASSIGN(SHL,        2, u, B.u << (C.u & 63));
    ASSIGN(SHL_K,      3, u, B.u << (K.u & 63));
    ASSIGN(SHR,        2, i, B.i >> (C.u & 63));
    ASSIGN(SHR_K,      3, i, B.i >> (K.u & 63));
    ASSIGN(USHR,       2, u, B.u >> (C.u & 63));
    ASSIGN(USHR_K,     3, u, B.u >> (K.u & 63));
    ASSIGN(MUL_HIGH,   2, u, fold_multiply_high(B.u, C.u));
    ASSIGN(FADD,       2, f, B.f + C.f);
    ASSIGN(FADD_K,     3, f, B.f + K.f);
    ASSIGN(FSUB,       2, f, B.f - C.f);
    ASSIGN(FMUL,       2, f, B.f * C.f);
    ASSIGN(FMUL_K,     3, f, B.f * K.f);
    ASSIGN(FDIV,       2, f, B.f / C.f);
    ASSIGN(FNEG,       2, f, -B.f);
    ASSIGN(FABS,       2, f, __builtin_fabs(B.f));
    ASSIGN(FSQRT,      2, f, __builtin_sqrt(B.f));
    ASSIGN(TO_FLOAT,   2, f, (double)B.i);
    ASSIGN(TRUNCATE,   2, i, (int64_t)B.f);
    ASSIGN(FMUL_ADD,   2, f, D.f + B.f * C.f);
    ASSIGN(FMUL_SUB,   2, f, D.f - B.f * C.f);
    ASSIGN(COMPARE,    2, i, fold_condition(pc[1].d, B, C));

    BRANCH(IF_EQ,            2, A.i == B.i);
    BRANCH(IF_NE,            2, A.i != B.i);
    BRANCH(IF_LT,            2, A.i < B.i);
    BRANCH(IF_LE,            2, A.i <= B.i);
    BRANCH(IF_BELOW,         2, A.u < B.u);
    BRANCH(IF_BELOW_EQUAL,   2, A.u <= B.u);
    BRANCH(IF_SAME,          2, A.pointer == B.pointer);
    BRANCH(IF_NOT_SAME,      2, A.pointer != B.pointer);
    BRANCH(IF_FEQ,           2, A.f == B.f);
    BRANCH(IF_FNE,           2, A.f != B.f);
    BRANCH(IF_FLT,           2, A.f < B.f);
    BRANCH(IF_NOT_FLT,       2, !(A.f < B.f));
    BRANCH(IF_FLE,           2, A.f <= B.f);
    BRANCH(IF_NOT_FLE,       2, !(A.f <= B.f));
    BRANCH(IF_EQ_K,          3, A.i == K.i);
    BRANCH(IF_NE_K,          3, A.i != K.i);
    BRANCH(IF_LT_K,          3, A.i < K.i);
    BRANCH(IF_LE_K,          3, A.i <= K.i);
    BRANCH(IF_BELOW_K,       3, A.u < K.u);
    BRANCH(IF_BELOW_EQUAL_K, 3, A.u <= K.u);
    BRANCH(IF_SAME_K,        3, A.pointer == K.pointer);
    BRANCH(IF_NOT_SAME_K,    3, A.pointer != K.pointer);
    BRANCH(IF_GE_K,          3, A.i >= K.i);
    BRANCH(IF_GT_K,          3, A.i > K.i);
    BRANCH(STEP,             2, (int64_t)++A.u < B.i);
    BRANCH(STEP_K,           3, (int64_t)++A.u < K.i);
    BRANCH(STEP_IN_LIST,     2, (int64_t)++A.u < B.list->size);
    BRANCH(IF_IN_LIST,       2, A.i < B.list->size);
    DO(JUMP)       JUMP(pc[1].to);
    DO(SWITCH)     NEXT(interpret_case(pc, A.i) / (int32_t)sizeof(Cell));
    DO(SWITCH_TAG) NEXT(interpret_case(pc, layout_shape_of(A.object)->tag) / (int32_t)sizeof(Cell));

    ASSIGN(TAG,       2, i, layout_shape_of(B.object)->tag);
    ASSIGN(LOAD_FADD, 2, f, FIELD.f + D.f);
    ASSIGN(LOAD_FSUB, 2, f, FIELD.f - D.f);
    ASSIGN(LOAD_FMUL, 2, f, FIELD.f * D.f);
    DO(LOAD)            A = FIELD; NEXT(2);
    DO(LOAD_TWO)        { const Slot *field = &FIELD; A = field[0]; D = field[1]; } NEXT(2);
    DO(STORE)           FIELD = A; NEXT(2);
    DO(STORE_REFERENCE) vm_store(vm, &FIELD, A); NEXT(2);
    DO(GLOBAL)          A = *(const Slot *)K.pointer; NEXT(3);
    DO(SET_GLOBAL)      *(Slot *)K.pointer = A; NEXT(3);

    DO(CHECK_INDEX)   CHECK_INDEX(A.u, B.i); NEXT(2);
    DO(GET)           CHECK_INDEX(C.u, B.list->size); A = B.list->array->slots[C.u]; NEXT(2);
    DO(GET_K)         CHECK_INDEX(K.u, B.list->size); A = B.list->array->slots[K.u]; NEXT(3);
    DO(GET_BYTE)      CHECK_INDEX(C.u, B.list->size); A.i = (uint8_t)B.list->buffer->bytes[C.u]; NEXT(2);
    DO(GET_CHAR)
        CHECK_INDEX(C.u, B.string->size);
        if (UNLIKELY(B.string->header.pointer != &vm->string_shape))
            A.i = (uint8_t)string_view_bytes(B.string)[C.u];
        else
            A.i = (uint8_t)B.string->bytes[C.u];
        NEXT(2);
    DO(GET_RAW)       A = *interpret_item(pc, B.list->array, C); NEXT(3);
    DO(GET_ARRAY)     A = *interpret_item(pc, (const Array *)B.object, C); NEXT(3);
    DO(SET)           CHECK_INDEX(C.u, B.list->size); B.list->array->slots[C.u] = A; NEXT(2);
    DO(SET_REFERENCE) CHECK_INDEX(C.u, B.list->size); vm_store(vm, &B.list->array->slots[C.u], A); NEXT(2);
    DO(SET_BYTE)      CHECK_INDEX(C.u, B.list->size); B.list->buffer->bytes[C.u] = (char)A.i; NEXT(2);
    DO(SET_RAW) {
        Slot *item = interpret_item(pc, pc[2].c & NODE_DIRECT ? (const Array *)B.object : B.list->array, C);
        if (pc[2].c & NODE_BARRIER)
            vm_store(vm, item, A);
        else
            *item = A;
        NEXT(3);
    }
    PUSH(PUSH,           list->array->slots[at] = A);
    PUSH(PUSH_REFERENCE, vm_store(vm, &list->array->slots[at], A));
    PUSH(PUSH_BYTE,      list->buffer->bytes[at] = (char)A.i);

    DO(NEW_1) NEW(1, 3, object[1] = B);
    DO(NEW_2) NEW(2, 3, object[1] = B; object[2] = C);
    DO(NEW_3) NEW(3, 3, object[1] = B; object[2] = C; object[3] = D);
    DO(NEW)   NEW(pc[1].b, 3 + pc[1].b, for (size_t i = 0; i < pc[1].b; i++) object[1 + i] = fp[pc[3 + i].a]);

    DO(CALL_0)      CALL(0, pc[2].function);
    DO(CALL_1)      CALL(1, pc[2].function);
    DO(CALL_2)      CALL(2, pc[2].function);
    DO(CALL_3)      CALL(3, pc[2].function);
    DO(CALL_VALUE)  CALL(3, (Function *)fp[pc[2].a].object->fields[SLOT_FUNCTION - 1].pointer);
    DO(CALL_METHOD) CALL(3, layout_shape_of(B.object)->methods[K.u]);
    DO(RETURN_1)    RETURN(1, A);
    DO(RETURN_2)    RETURN(2, A);
    DO(RETURN_3)    RETURN(3, A);
    DO(RETURN_K)    RETURN(1, K);
    DO(RETURN_0)    pc = fp[-1].pointer; fp -= pc[-1].a; DISPATCH();
    DO(NATIVE)
        vm->fuel = fuel;
        pc[2].native(vm, interpret_arguments(pc, fp, 3));
        fuel = vm->fuel;
        if (UNLIKELY(vm->attention))
            STOP(EXIT_ATTENTION);
        NEXT(3);
    DO(NATIVE_MOVE)
        vm->fuel = fuel;
        pc[2].native(vm, interpret_arguments(pc, fp, 3));
        fuel = vm->fuel;
        if (UNLIKELY(vm->attention))
            STOP(EXIT_ATTENTION);
        fp[pc[4].a] = fp[pc[4].b];
        NEXT(5);

    DO(THROW)       vm->operands[0] = A; vm->operands[1] = B; STOP(EXIT_THROW);
    DO(CATCH)       A = vm->thrown[0]; B = vm->thrown[1]; NEXT(2);
    DO(COUNT_TARGET) interpret_count_target((Targets *)K.pointer, FIELD.pointer); NEXT(3);
    DO(COUNT)       ++*pc[1].counter; NEXT(2);
    DO(SAMPLE)
        if (UNLIKELY(vm_alarm_is_raised(vm))) {
            vm->frame = fp;
            sampler_take(vm, pc[1].site);
        }
        NEXT(2);
    DO(TRAP)        STOP(EXIT_TRAP);
    DO(ENTER)       vm->operands[0].pointer = pc[1].function; LEAVE(EXIT_ENTER);
    DO(FINISH)      LEAVE(EXIT_FINISHED);
    DO(TO_COMPILED) LEAVE(EXIT_TO_COMPILED);
    DO(CHECK_STACK)
        if (vm->stack_limit - fp >= pc[1].to)
            NEXT(3);
        vm->operands[0].pointer = pc[2].function;
        LEAVE(EXIT_ENTER);
    }
    /* clang-format on */

push_slowly: /* makes room, and tries again after any collection that this calls for */
    vm->fuel = fuel;
    native_reserve(vm, B.list, (uint64_t)B.list->size + 1);
    fuel = vm->fuel;
    if (!vm->attention)
        DISPATCH();
    STOP(EXIT_ATTENTION);
poll:
    /* Only a backward jump leads to a safepoint. After any other, the fuel stays spent until the next loop
     * or call. */
    if (distance > 0)
        DISPATCH();
    vm->exit_key = (const char *)pc + 2;
    LEAVE(EXIT_POLL);
overflow:
    exit = EXIT_OVERFLOW;
stop:
    vm->exit_key = (const char *)pc + 1;
leave:
    vm->frame = fp;
    vm->fuel = fuel;
    return exit;
}
