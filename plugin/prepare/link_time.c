#include "plugin/prepare/link_time.h"

#include "ir/bridge.h"
#include "plugin/prepare/copy.h"
#include "plugin/session/globals.h"

static const char table_name[] = "ad.pristine.table";
static const char weak[] = "weak";

/* The analyses know the runtime by its names, so its bodies must not be inlined before the link. */
static bool calls_runtime(Value call) { return called_by(call).traits & TRAIT_RUNTIME; }

static Value make_pristine_copy(Value function) {
    static const char *const conflicting[] = {"alwaysinline", "optsize", "minsize", "optdebug"};
    Value copy = bridge_clone_function(function);
    for (unsigned i = 0; i < COUNT_OF(conflicting); i++)
        remove_attribute(copy, LLVMAttributeFunctionIndex, conflicting[i]);
    add_attribute(copy, LLVMAttributeFunctionIndex, "noinline");
    add_attribute(copy, LLVMAttributeFunctionIndex, "optnone");
    add_attribute(copy, LLVMAttributeFunctionIndex, "disable_sanitizer_instrumentation");
    add_mark(copy, PRISTINE_MARK, bridge_may_be_replaced(function) ? weak : "");
    each_instruction (call, copy)
        if (calls_runtime(call))
            add_attribute(call, LLVMAttributeFunctionIndex, "noinline");
    return copy;
}

/* An optimised callee may be inlined, or have lost the parameters that it does not use. */
static void call_pristine_copies(const Map *pristine_of, Value copy) {
    each_instruction (call, copy) {
        Value callee = callee_of(call), pristine = callee ? map_get(pristine_of, callee) : NULL;
        if (pristine && !bridge_may_be_replaced(callee) &&
            LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(callee))
            bridge_set_callee(call, pristine);
    }
}

static void keep_pristine_copies(Session *session) {
    Unit *unit = session->unit;
    Values pairs = {0};
    each_function (function, unit->module)
        if (!LLVMIsDeclaration(function) && !is_pristine(function) &&
            LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage) {
            vec_push(unit->arena, &pairs, function);
            vec_push(unit->arena, &pairs, make_pristine_copy(function));
            map_set(unit->arena, &session->pristine_of, function, vec_last(&pairs));
        }
    for (unsigned i = 1; i < pairs.count; i += 2)
        call_pristine_copies(&session->pristine_of, pairs.at[i]);
    if (!pairs.count)
        return;
    Value entries = LLVMConstArray2(pointer_type(unit->context), pairs.at, pairs.count);
    Value table = LLVMAddGlobal(unit->module, LLVMTypeOf(entries), table_name);
    LLVMSetInitializer(table, entries);
    LLVMSetLinkage(table, LLVMInternalLinkage);
    /* Sanitizers leave this section alone, and it reaches no object file. */
    LLVMSetSection(table, "llvm.metadata");
    bridge_keep_until_link(table);
}

/* A linker without the plugin shows this name as an undefined symbol. Hidden, it is an error in a
 * shared library too. */
static void ask_for_plugin(Unit *unit, Value declaration) {
    const char *name = arena_format(
        unit->arena, "%s: link with -flto -fuse-ld=lld -Wl,--load-pass-plugin=libad.so",
        name_of(declaration));
    LLVMSetValueName2(declaration, name, strlen(name));
    LLVMSetVisibility(declaration, LLVMHiddenVisibility);
    add_attribute(declaration, LLVMAttributeFunctionIndex, "nomerge");
}

void prepare_for_link(Session *session) {
    keep_pristine_copies(session);
    each_function (function, session->unit->module)
        if (is_request_function(function))
            ask_for_plugin(session->unit, function);
    if (uses_runtime(session->unit->module))
        runtime_link(&session->runtime);
}

bool has_pristine_bodies(Module module) { return first_global_named(module, table_name) != NULL; }

static bool is_weak(Value body) { return strcmp(mark_of(body, PRISTINE_MARK), weak) == 0; }

/* The linker takes a strong definition, or else the first weak one. */
static void adopt_body(Session *session, Value function, Value body) {
    each_instruction (call, body)
        if (calls_runtime(call))
            remove_attribute(call, LLVMAttributeFunctionIndex, "noinline");
    Value known = map_get(&session->pristine_of, function);
    if (!known || (is_weak(known) && !is_weak(body)))
        map_set(session->unit->arena, &session->pristine_of, function, body);
}

Values adopt_pristine_bodies(Session *session) {
    Unit *unit = session->unit;
    Values bodies = {0}, tables = globals_named(unit->arena, unit->module, table_name);
    vec_each (table, &tables) {
        Value entries = LLVMGetInitializer(*table);
        for (unsigned i = 0; i < operand_count(entries); i += 2) {
            adopt_body(session, operand(entries, i), operand(entries, i + 1));
            vec_push(unit->arena, &bodies, operand(entries, i + 1));
        }
    }
    bridge_erase_kept(unit->module, tables.at, tables.count);
    return bodies;
}

static void keep_body(Value body) {
    if (!is_pristine(body))
        return;
    remove_attribute(body, LLVMAttributeFunctionIndex, "optnone");
    remove_mark(body, PRISTINE_MARK);
    each_instruction (call, body)
        if (callee_of(call))
            keep_body(callee_of(call));
}

/* What a derivative still calls, on a path that it does not differentiate, becomes plain code. */
void drop_pristine_bodies(Arena *arena, const Values *bodies) {
    vec_each (body, bodies)
        each_use (use, *body)
            if (LLVMIsAInstruction(LLVMGetUser(use)) && !is_pristine(function_of(LLVMGetUser(use))))
                keep_body(*body);
    Values unused = {0};
    vec_each (body, bodies)
        if (is_pristine(*body))
            vec_push(arena, &unused, *body);
    erase_functions(&unused);
}
