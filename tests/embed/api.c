/* usage: api TEST [NUMBER]
 * The parts of lang.h that only C has, and the ways in which a host can misuse or starve it. */
#include <inttypes.h>
#include <uv.h>

#include "compiler/build/compile.h"
#include "host/state.h"
#include "loader/unit/variant.h"
#include "tests/embed/support.h"

static long number;

/* direct.scale: `9cm`; it throws for a negative number, and gives no result for 1000. */
static void scale(LangVm *vm, LangHandle call, void *context)
{
    int64_t x;
    double by;
    bool round;
    const char *unit;
    size_t size;
    CHECK(lang_get_int(vm, call, 0, &x) == LANG_OK && lang_get_float(vm, call, 1, &by) == LANG_OK);
    CHECK(lang_get_bool(vm, call, 2, &round) == LANG_OK && round);
    CHECK(lang_get_bytes(vm, call, 3, &unit, &size) == LANG_OK);
    if (context) {
        LangEvent event;
        CHECK(lang_get_int(vm, call, 4, &(int64_t){0}) == LANG_WRONG_TYPE);
        CHECK(lang_put_int(vm, call, 1) == LANG_WRONG_TYPE);
        CHECK(lang_next(vm, call, &event) == LANG_MISUSE && lang_end(vm, call) == LANG_MISUSE);
        CHECK(lang_collect(vm) == LANG_MISUSE && lang_reply(vm, call, "1", 1) == LANG_MISUSE);
    }
    char text[64];
    if (x < 0)
        lang_throw(vm, call, "negative", 8, 0);
    else if (x != 1000)
        lang_put_bytes(vm, call, text,
                       (size_t)snprintf(text, sizeof text, "%d%.*s", (int)((double)x * by), (int)size, unit));
}

static LangStatus finish(LangVm *vm, LangHandle call)
{
    LangEvent event;
    LangStatus status = next_event(vm, call, &event);
    CHECK(status != LANG_OK || event == LANG_EVENT_DONE);
    return status;
}

/* Makes a call that has no event but its last, and compares the result unless `wanted` is NULL. */
static LangStatus call_json(LangVm *vm, const char *name, const char *json, const char *wanted)
{
    LangHandle call;
    LangStatus status = lang_call(vm, name, json, strlen(json), &call);
    if (status != LANG_OK)
        return status;
    status = finish(vm, call);
    CHECK(status != LANG_OK || !wanted || strcmp(lang_event_text(vm, call, NULL), wanted) == 0);
    CHECK(lang_end(vm, call) == LANG_OK);
    return status;
}

static LangVm *new_vm(const char *path, unsigned grants)
{
    LangVm *vm = lang_new(NULL, NULL, 7);
    CHECK(vm && lang_grant(vm, grants, (const char *[]){"a b", ""}, 2) == LANG_OK);
    CHECK(add_file(vm, path, NULL) == LANG_OK);
    return vm;
}

static LangHandle begin(LangVm *vm, const char *name, const char *signature)
{
    LangHandle function, call;
    CHECK(lang_find(vm, name, signature, &function) == LANG_OK && lang_begin(vm, function, &call) == LANG_OK);
    return call;
}

static void test_direct(void)
{
    LangVm *vm = new_vm("direct.bc", 0);
    LangHandle function, call;
    CHECK(lang_define(vm, "direct.scale", "fn(int,float,bool,string)->string", scale, vm) == LANG_OK);
    CHECK(lang_declare(vm, "direct.scale", NULL) == LANG_MISUSE);
    CHECK(lang_find(vm, "direct.add", NULL, &function) == LANG_NOT_FOUND);
    CHECK(lang_load(vm, "direct", &call) == LANG_OK && finish(vm, call) == LANG_OK);
    CHECK(lang_find(vm, "direct.add", "fn(int) -> int", &function) == LANG_WRONG_TYPE);
    CHECK(lang_find(vm, "direct.add", "fn(int, int)", &function) == LANG_WRONG_TYPE);
    CHECK(lang_find(vm, "direct.list", NULL, &function) == LANG_WRONG_TYPE);

    int64_t sum;
    call = begin(vm, "direct.add", "fn(int, int) -> int");
    CHECK(lang_put_float(vm, call, 1) == LANG_WRONG_TYPE && lang_get_int(vm, call, 0, &sum) == LANG_MISUSE);
    CHECK(lang_put_int(vm, call, INT64_MAX - 10) == LANG_OK && finish(vm, call) == LANG_OK);
    CHECK(lang_get_int(vm, call, 0, &sum) == LANG_OK && sum == INT64_MAX && finish(vm, call) == LANG_OK);
    CHECK(lang_put_int(vm, call, 1) == LANG_MISUSE);
    call = begin(vm, "direct.add", NULL);
    CHECK(finish(vm, call) == LANG_WRONG_TYPE && strstr(lang_error(vm), "needs the argument `a`"));

    bool flag;
    double half;
    call = begin(vm, "direct.flip", NULL);
    CHECK(lang_put_bool(vm, call, false) == LANG_OK);
    CHECK(lang_put_bool(vm, call, false) == LANG_WRONG_TYPE);
    CHECK(finish(vm, call) == LANG_OK && lang_get_bool(vm, call, 0, &flag) == LANG_OK && flag);
    call = begin(vm, "direct.half", NULL);
    CHECK(lang_put_float(vm, call, 3) == LANG_OK && finish(vm, call) == LANG_OK);
    CHECK(lang_get_float(vm, call, 0, &half) == LANG_OK && half == 1.5);

    /* Arguments and results must survive a collection. */
    const char *bytes;
    size_t size;
    call = begin(vm, "direct.join", NULL);
    CHECK(lang_put_bytes(vm, call, "\0\xff", 2) == LANG_OK && lang_put_bytes(vm, call, "a", 1) == LANG_OK);
    CHECK(lang_collect(vm) == LANG_OK && finish(vm, call) == LANG_OK);
    CHECK(lang_get_bytes(vm, call, 0, &bytes, &size) == LANG_OK && lang_collect(vm) == LANG_OK);
    CHECK(size == 3 && memcmp(bytes, "a\0\xff", 3) == 0);

    CHECK(call_json(vm, "direct.measure", "[6]", "\"9cm\"") == LANG_OK);
    CHECK(call_json(vm, "direct.measure", "[-1]", NULL) == LANG_THREW &&
          strcmp(lang_error(vm), "negative") == 0);
    CHECK(call_json(vm, "direct.measure", "[1000]", NULL) == LANG_THREW &&
          strstr(lang_error(vm), "no result"));
    lang_free(vm);
}

static void test_malformed_json(void)
{
    static const char *const texts[] = {
        "1",    "[",        "[1",         "[1,]",       "[,]",     "[1]]",
        "[1} ", "[1 2]",    "[\"",        "{1}",        "{\"x\"",  "{\"x\":",
        "{\"",  "{\"x\":}", "{\"x\":1,}", "[\"\xff\"]", "[[[[[[[", "{\"x\":1,\"x\":2}",
    };
    LangVm *vm = new_vm("values.bc", 0);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        CHECK(call_json(vm, "values.clamp", texts[i], NULL) == LANG_WRONG_TYPE);
    CHECK(call_json(vm, "values.nothing", "", "null") == LANG_OK);
    CHECK(call_json(vm, "values.clamp", " { \"x\" : 3 }\r\n", "3") == LANG_OK);
    CHECK(lang_add(vm, "junk.bc", "junk", 4, NULL) == LANG_REFUSED && strstr(lang_error(vm), "junk.bc"));
    CHECK(lang_add(vm, "empty.bc", NULL, 0, NULL) == LANG_REFUSED);
    CHECK(call_json(vm, "../values.clamp", "[1]", NULL) == LANG_REFUSED);
    CHECK(call_json(vm, "std.host.keep", "[1,1]", NULL) == LANG_NOT_FOUND);
    lang_free(vm);
}

static LangStatus call_with_object(LangVm *vm, const char *name, LangHandle object)
{
    char json[64];
    snprintf(json, sizeof json, "[{\"$object\": %" PRIu64 "}]", object);
    return call_json(vm, name, json, NULL);
}

static void test_handles(void)
{
    LangVm *vm = new_vm("objects.bc", 0), *other = new_vm("objects.bc", 0);
    LangHandle call, foreign, object, later;
    LangEvent event;
    void *data;
    CHECK(lang_load(vm, "objects", &call) == LANG_OK && lang_load(other, "objects", &foreign) == LANG_OK);
    CHECK(lang_next(vm, foreign, &event) == LANG_BAD_HANDLE && lang_next(vm, 0, &event) == LANG_BAD_HANDLE);
    CHECK(lang_object_data(vm, call, &data) == LANG_BAD_HANDLE &&
          lang_begin(vm, call, &later) == LANG_BAD_HANDLE);
    CHECK(lang_reply(vm, call, "1", 1) == LANG_MISUSE && lang_end(vm, call) == LANG_OK);
    CHECK(lang_load(vm, "objects", &later) == LANG_OK && later != call && later >> 53 == 0);
    CHECK(lang_end(vm, call) == LANG_BAD_HANDLE && lang_next(vm, call, &event) == LANG_BAD_HANDLE);

    CHECK(lang_object_new(other, NULL, &foreign) == LANG_OK &&
          lang_object_new(vm, &data, &object) == LANG_OK);
    CHECK(call_with_object(vm, "objects.keep", foreign) == LANG_BAD_HANDLE);
    CHECK(call_with_object(vm, "objects.keep", object) == LANG_OK);
    CHECK(lang_object_data(vm, object, &data) == LANG_OK && data == &data);
    CHECK(lang_object_revoke(vm, object) == LANG_OK);
    CHECK(lang_object_revoke(vm, object) == LANG_BAD_HANDLE);
    CHECK(call_with_object(vm, "objects.keep", object) == LANG_BAD_HANDLE);
    CHECK(call_json(vm, "objects.first", "[]", NULL) == LANG_WRONG_TYPE && strstr(lang_error(vm), "revoked"));
    CHECK(call_json(vm, "objects.forget", "[]", "null") == LANG_OK && lang_collect(vm) == LANG_OK);

    /* One that is never sent is released at once. */
    CHECK(lang_object_new(vm, NULL, &object) == LANG_OK && lang_next(vm, later, &event) == LANG_OK);
    CHECK(event == LANG_EVENT_RELEASED && lang_event_object(vm, later) == object);
    CHECK(lang_next(vm, later, &event) == LANG_OK && event == LANG_EVENT_DONE);
    CHECK(lang_object_data(vm, object, &data) == LANG_BAD_HANDLE);
    lang_free(vm);
    lang_free(other);
}

/* Calls wait for modules, replies and budget at once, and go on in another order. */
static void test_interleaving(void)
{
    LangVm *vm = new_vm("calls.bc", 0);
    LangHandle linking, first, second, slow;
    LangEvent event;
    CHECK(lang_declare(vm, "calls.lookup", NULL) == LANG_OK && add_file(vm, "limits.bc", NULL) == LANG_OK);
    CHECK(add_file(vm, "client.bc", NULL) == LANG_OK &&
          lang_call(vm, "client.result", "", 0, &linking) == LANG_OK);
    CHECK(lang_next(vm, linking, &event) == LANG_OK && event == LANG_EVENT_MODULE);
    CHECK(lang_call(vm, "calls.total", "[\"a\"]", 5, &first) == LANG_OK);
    CHECK(lang_call(vm, "calls.total", "[\"b\"]", 5, &second) == LANG_OK);
    for (int i = 0; i < 2; i++) {
        CHECK(lang_next(vm, first, &event) == LANG_OK && event == LANG_EVENT_CALL);
        CHECK(lang_next(vm, second, &event) == LANG_OK && event == LANG_EVENT_CALL);
    }
    CHECK(lang_call(vm, "limits.depth", "[5000]", 6, &slow) == LANG_OK);
    int slices = 0;
    do {
        lang_set_budget(vm, 100);
        CHECK(lang_next(vm, slow, &event) == LANG_OK && lang_collect(vm) == LANG_OK);
    } while (event == LANG_EVENT_BUDGET && ++slices);
    CHECK(slices > 5 && strcmp(lang_event_text(vm, slow, NULL), "5000") == 0);
    lang_set_budget(vm, LANG_NO_BUDGET);

    CHECK(lang_reply(vm, second, "[2]", 3) == LANG_OK && lang_reply(vm, first, "[1]", 3) == LANG_OK);
    CHECK(finish(vm, second) == LANG_OK && strcmp(lang_event_text(vm, second, NULL), "2") == 0);
    CHECK(finish(vm, first) == LANG_OK && strcmp(lang_event_text(vm, first, NULL), "1") == 0);
    CHECK(add_file(vm, "library.bc", NULL) == LANG_OK);
    CHECK(lang_next(vm, linking, &event) == LANG_OK && event == LANG_EVENT_OUTPUT);
    CHECK(finish(vm, linking) == LANG_OK && strcmp(lang_event_text(vm, linking, NULL), "6") == 0);
    lang_free(vm);
}

static void test_grants(void)
{
    LangVm *vm = new_vm("files.bc", LANG_GRANT_SYSTEM);
    CHECK(lang_grant(vm, LANG_GRANT_C_FUNCTIONS, NULL, 0) == LANG_MISUSE);
    CHECK(call_json(vm, "files.exists", "[\"files.bc\"]", "true") == LANG_OK);
    CHECK(call_json(vm, "files.arguments", "[]", "[\"a b\",\"\"]") == LANG_OK);
    LangHandle call;
    LangEvent event;
    int64_t status;
    CHECK(lang_call(vm, "files.leave", "", 0, &call) == LANG_OK && lang_next(vm, call, &event) == LANG_OK);
    CHECK(event == LANG_EVENT_EXIT && lang_get_int(vm, call, 0, &status) == LANG_OK && status == 3);
    const char *module;
    CHECK(lang_add_path(vm, "absent.bc", NULL) == LANG_REFUSED && strstr(lang_error(vm), "absent.bc"));
    CHECK(lang_add_path(vm, "native.bc", &module) == LANG_OK && strcmp(module, "native") == 0);
    CHECK(call_json(vm, "native.magnitude", "[-1]", NULL) == LANG_REFUSED);
    lang_free(vm);

    /* Neither files as a source of units nor the JIT grants any reach. */
    vm = new_vm("limits.bc", LANG_GRANT_JIT);
    CHECK(lang_add_path(vm, ".", NULL) == LANG_OK &&
          call_json(vm, "files.exists", "[\".\"]", NULL) == LANG_REFUSED);
    lang_set_budget(vm, 5000000);
    CHECK(lang_call(vm, "limits.spin_in_try", "", 0, &call) == LANG_OK);
    CHECK(lang_next(vm, call, &event) == LANG_OK && event == LANG_EVENT_BUDGET && lang_budget(vm) == 0);
    lang_free(vm);
}

/* The host cannot be returned to while C waits for a callback. */
static void test_c_callbacks(void)
{
    LangVm *vm = new_vm("sorting.bc", LANG_GRANT_C_FUNCTIONS);
    CHECK(lang_declare(vm, "sorting.weights", NULL) == LANG_OK);
    CHECK(call_json(vm, "sorting.asking", "[]", "true") == LANG_OK);
    LangHandle call;
    LangEvent event;
    CHECK(lang_call(vm, "sorting.leaving", "", 0, &call) == LANG_OK &&
          lang_next(vm, call, &event) == LANG_OK);
    CHECK(event == LANG_EVENT_EXIT && lang_end(vm, call) == LANG_OK);

    lang_set_budget(vm, 500);
    CHECK(lang_call(vm, "sorting.slowly", "", 0, &call) == LANG_OK && lang_next(vm, call, &event) == LANG_OK);
    CHECK(event == LANG_EVENT_BUDGET && lang_budget(vm) == 0 && lang_collect(vm) == LANG_OK);
    lang_set_budget(vm, 500);
    CHECK(finish(vm, call) == LANG_OK && strcmp(lang_event_text(vm, call, NULL), "\"abc\"") == 0);
    lang_free(vm);
}

/* ---- Failing allocations ---- */

typedef struct {
    long countdown, live;
    bool for_good; /* every later allocation fails too */
} Starver;

static void *starve(void *context, void *block, size_t size)
{
    Starver *starver = context;
    if (size == 0) {
        starver->live -= block != NULL;
        free(block);
        return NULL;
    }
    if (--starver->countdown == 0 || (starver->countdown < 0 && starver->for_good))
        return NULL;
    starver->live += block == NULL;
    return realloc(block, size);
}

/* Answers every event until the last, whose status must be `wanted` unless memory ran out. */
static bool survives(LangVm *vm, const char *name, const char *json, LangStatus wanted, const char *result)
{
    LangHandle call;
    LangEvent event = LANG_EVENT_BUDGET;
    LangStatus status = lang_call(vm, name, json, strlen(json), &call);
    while (status == LANG_OK && (status = lang_next(vm, call, &event)) == LANG_OK &&
           event != LANG_EVENT_DONE) {
        if (event == LANG_EVENT_CALL)
            status = lang_reply(vm, call, "[1,2]", 5);
    }
    if (status != wanted && status != LANG_OUT_OF_MEMORY)
        fprintf(stderr, "%s: %s\n", name, lang_error(vm));
    CHECK(status == wanted || status == LANG_OUT_OF_MEMORY);
    CHECK(status != LANG_OK || strcmp(lang_event_text(vm, call, NULL), result) == 0);
    lang_end(vm, call);
    return status == wanted;
}

static bool made(LangStatus status)
{
    CHECK(status == LANG_OK || status == LANG_OUT_OF_MEMORY);
    return status == LANG_OK;
}

static bool do_everything(LangVm *vm)
{
    LangHandle object;
    char json[64];
    return made(add_file(vm, "calls.bc", NULL)) && made(add_file(vm, "guests.tar", NULL)) &&
           made(lang_declare(vm, "calls.lookup", "fn(string, float) -> [int]")) &&
           made(lang_define(vm, "direct.scale", NULL, scale, NULL)) &&
           survives(vm, "calls.total", "{\"key\":\"k\"}", LANG_OK, "3") &&
           survives(vm, "calls.deny", "", LANG_THREW, NULL) &&
           survives(vm, "client.result", "", LANG_OK, "6") &&
           survives(vm, "absent.f", "", LANG_REFUSED, NULL) &&
           survives(vm, "direct.add", "[1]", LANG_OK, "11") &&
           survives(vm, "direct.churn", "[200]", LANG_OK, "19900") &&
           made(lang_object_new(vm, NULL, &object)) &&
           snprintf(json, sizeof json, "[{\"$object\":%" PRIu64 "}]", object) &&
           survives(vm, "objects.keep", json, LANG_OK, "null") && made(lang_collect(vm));
}

static void test_allocation(void)
{
    bool reached = true;
    for (long n = 1; reached; n += number) {
        for (int for_good = 0; for_good < 2; for_good++) {
            Starver starver = {n, 0, for_good};
            LangVm *vm = lang_new(starve, &starver, 7);
            bool done = vm && do_everything(vm);
            reached = starver.countdown <= 0;
            CHECK(done || reached);
            /* Once there is memory again, the VM works. */
            starver = (Starver){-1, starver.live, false};
            if (vm) {
                CHECK(add_file(vm, "values.bc", NULL) == LANG_OK);
                CHECK(call_json(vm, "values.clamp", "[12]", "9") == LANG_OK);
            }
            lang_free(vm);
            CHECK(starver.live == 0);
        }
    }
}

/* ---- Threads ---- */

static void churn(void *jit)
{
    LangVm *vm = new_vm("direct.bc", jit ? LANG_GRANT_JIT | LANG_GRANT_SYSTEM : 0);
    CHECK(lang_define(vm, "direct.scale", NULL, scale, NULL) == LANG_OK);
    CHECK(call_json(vm, "direct.churn", "[20000]", "199990000") == LANG_OK && lang_collect(vm) == LANG_OK);
    CHECK(lang_add_path(vm, "files.bc", NULL) == LANG_OK);
    CHECK(call_json(vm, "files.exists", "[\".\"]", "true") == (jit ? LANG_OK : LANG_REFUSED));
    lang_free(vm);
}

static void test_threads(void)
{
    uv_thread_t threads[4];
    for (int i = 0; i < 4; i++)
        CHECK(uv_thread_create(&threads[i], churn, i % 2 ? &number : NULL) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(uv_thread_join(&threads[i]) == 0);
}

/* An allocator that is for one thread, as a host's may be. */
static void *resize_at_home(void *context, void *block, size_t size)
{
    uv_thread_t self = uv_thread_self();
    CHECK(uv_thread_equal(context, &self));
    if (size)
        return realloc(block, size);
    free(block);
    return NULL;
}

static void test_workers(void)
{
    uv_thread_t home = uv_thread_self();
    LangVm *vm = lang_new(resize_at_home, &home, 7);
    CHECK(vm && lang_grant(vm, LANG_GRANT_SYSTEM | LANG_GRANT_JIT, NULL, 0) == LANG_OK);
    CHECK(add_file(vm, "workers.bc", NULL) == LANG_OK && add_file(vm, "values.bc", NULL) == LANG_OK);
    CHECK(lang_define(vm, "workers.ask", NULL, scale, NULL) == LANG_OK);
    CHECK(call_json(vm, "workers.leave_running", "[]", "null") == LANG_OK);
    /* This links while they work out types and bindings. */
    CHECK(call_json(vm, "values.clamp", "[12]", "9") == LANG_OK);
    CHECK(call_json(vm, "workers.ask_in_worker", "[]", "\"a worker cannot call the host function ask\"") ==
          LANG_OK);
    lang_free(vm);

    vm = new_vm("workers.bc", 0);
    CHECK(call_json(vm, "workers.leave_running", "[]", NULL) == LANG_REFUSED);
    lang_free(vm);
}

/* ---- A small C stack ---- */

static bool find_library(void *context, Str module, FoundUnit *found, Text *reason)
{
    (void)context;
    (void)reason;
    const EmbeddedUnit *unit = variant_embedded(stdlib_units, module, STR(""));
    if (unit)
        *found = (FoundUnit){{(const char *)unit->bytes, unit->size}, module, true, false, NULL, unit->index};
    return unit != NULL;
}

/* Compiles and runs `before`, `opening` many times, `inside`, and `closing` as often. False if it is refused.
 */
static bool run_nested(const char *const parts[4], int depth)
{
    Text source = {0}, unit = {0}, messages = {0};
    text_format(&source, "pub fn main() {\n%s", parts[0]);
    for (int i = 0; i <= 2 * depth; i++)
        text_add(&source, str_from(parts[i < depth ? 1 : i == depth ? 2 : 3]));
    text_add(&source, STR("\n}\n"));
    CompileOptions options = {.find = find_library, .name = STR("deep")};
    bool compiled =
        compile_module(&options, &(SourceFile){STR("deep.src"), text_str(&source)}, 1, &unit, &messages);
    CHECK(compiled || strstr(messages.bytes, "deep.src:"));
    if (compiled) {
        LangVm *vm = lang_new(NULL, NULL, 7);
        CHECK(lang_add(vm, "deep.bc", unit.bytes, unit.size, NULL) == LANG_OK);
        CHECK(call_json(vm, "deep.main", "", "null") == LANG_OK);
        lang_free(vm);
    }
    text_free(&source);
    text_free(&unit);
    text_free(&messages);
    return compiled;
}

static void go_deep(void *unused)
{
    (void)unused;
    static const char *const shapes[][4] = {
        {"let x = ", "(", "1", ")"},         {"let x = ", "[", "1", "]"},
        {"let x = ", "-(", "1", ")"},        {"let x = ", "", "1", " + 1"},
        {"", "if true { ", "", "}"},         {"", "try { ", "", "} catch e {}"},
        {"let f = ", "|| { ", "1", "}"},     {"let x = ", "\"${", "1", "}\""},
        {"let x = ", "min(1, ", "1", ")"},   {"let x = ", "match 1 { _ => ", "1", "}"},
        {"let x = ", "", "\"\"", ".trim()"}, {"", "for _ in 0..1 { ", "", "}"},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        /* Finds the deepest that is accepted, which needs the most stack. */
        int accepted = 10, refused = 5000;
        CHECK(run_nested(shapes[i], accepted));
        for (int depth = refused; accepted + 1 < refused; depth = (accepted + refused) / 2)
            *(run_nested(shapes[i], depth) ? &accepted : &refused) = depth;
    }

    LangVm *vm = new_vm("limits.bc", LANG_GRANT_JIT);
    CHECK(call_json(vm, "limits.depth", "[100000]", "100000") == LANG_OK);
    CHECK(call_json(vm, "limits.depth", "[-1]", NULL) == LANG_THREW &&
          strstr(lang_error(vm), "stack overflow"));
    CHECK(call_json(vm, "limits.deep_data", "[10000]", "190017") == LANG_OK && lang_collect(vm) == LANG_OK);
    for (int depth = 900; depth <= 90000; depth *= 100) {
        Text json = {0};
        for (int i = 0; i <= 2 * depth; i++)
            text_format(&json, "%s",
                        i == 0       ? "[{\"next\":"
                        : i < depth  ? "{\"next\":"
                        : i == depth ? "null"
                                     : "}");
        text_byte(&json, ']');
        CHECK(call_json(vm, "limits.length", json.bytes, "900") ==
              (depth == 900 ? LANG_OK : LANG_WRONG_TYPE));
        text_free(&json);
    }
    lang_free(vm);
}

static void test_small_stack(void)
{
    uv_thread_t thread;
    uv_thread_options_t options = {.flags = UV_THREAD_HAS_STACK_SIZE, .stack_size = (size_t)number << 10};
    CHECK(uv_thread_create_ex(&thread, &options, go_deep, NULL) == 0 && uv_thread_join(&thread) == 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } tests[] = {
        {"direct", test_direct},           {"malformed-json", test_malformed_json},
        {"handles", test_handles},         {"interleaving", test_interleaving},
        {"grants", test_grants},           {"allocation", test_allocation},
        {"threads", test_threads},         {"small-stack", test_small_stack},
        {"c-callbacks", test_c_callbacks}, {"workers", test_workers},
    };
    number = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    for (size_t i = 0; argc > 1 && i < COUNT_OF(tests); i++) {
        if (strcmp(argv[1], tests[i].name) == 0) {
            tests[i].run();
            return 0;
        }
    }
    return 2;
}
