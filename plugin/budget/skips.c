/* What only the first run does: calls that cannot be repeated, writes to a library's memory, atomic writes that other
 * threads of the program may see, and writes that nothing reads back, which then need no room in a checkpoint. */
#include "plugin/budget/reruns.h"

#include "ir/bridge.h"
#include "rules/cuda.h"
#include "rules/described.h"
#include "typeanalysis/threads.h"

static bool is_all_foreign(const TypeFacts *types, Value pointer) {
    vec_each (target, targets_of(types, pointer))
        if (target->object != types->foreign)
            return false;
    return targets_of(types, pointer)->count != 0;
}

/* A rerun starts its teams again, but who gets a lock or a piece of work is then told by the log. The
 * locks on an inner derivative's shadows only order sums, and are taken again. */
static bool directs_threads(const TypeFacts *types, Value call) {
    const Callee *callee = describe_callee(types->program, call);
    if (!callee->library || !(callee->traits & TRAIT_THREADS) ||
        callee->traits & (TRAIT_CLOCK | TRAIT_MAKES_LOCK))
        return false;
    if (callee->sync & (SYNC_ORDERS | SYNC_GRANTS_WORK))
        return calls_function(call, "__ad_team_hold __ad_team_release");
    return callee->traits & TRAIT_DIRECTIVE || is_concurrent(types, call);
}

static bool has_readers(const Object *object) {
    vec_each (cell, &object->cells)
        if ((*cell)->readers.count)
            return true;
    return false;
}

typedef struct {
    Set globals;
    bool has_pointers, has_exposed; /* among them: a variable that the caller may point to */
} ReadByRules;

static ReadByRules find_globals_read_by_rules(const Reruns *reruns) {
    ReadByRules read = {0};
    vec_each (body, &reruns->bodies)
        vec_each (call, &(*body)->routine->instructions) {
            if (call_kind(*call) != CALL_RULED)
                continue;
            Effects effects = effects_of_rule(reruns->derivation, *call);
            vec_each (global, &effects.read) {
                set_add(reruns->derivation->arena, &read.globals, *global);
                read.has_pointers |= holds_pointers(LLVMGlobalGetValueType(*global));
                read.has_exposed |=
                    !LLVMIsGlobalConstant(*global) && bridge_address_escapes(*global);
            }
        }
    return read;
}

static bool rules_may_read(const ReadByRules *read, const Object *object, const Set *restricted) {
    if (object->kind != OBJECT_GLOBAL)
        return (read->has_pointers || read->has_exposed) && !set_has(restricted, object);
    return set_has(&read->globals, object->origin) ||
           (read->has_pointers && bridge_address_escapes(object->origin));
}

Set find_unread_objects(const Reruns *reruns) {
    const TypeFacts *types = reruns->derivation->types;
    Set unread = {0}, restricted = restricted_objects(types);
    ReadByRules read_by_rules = find_globals_read_by_rules(reruns);
    Objects read = {0};
    vec_each (object, &types->memory.objects)
        if ((*object)->worlds && has_readers(*object) && !set_has(&restricted, *object))
            vec_push(types->memory.arena, &read, *object);
    vec_each (object, &types->memory.objects) {
        bool is_read = !(*object)->worlds || has_readers(*object) ||
                       rules_may_read(&read_by_rules, *object, &restricted);
        for (unsigned i = 0; i < read.count && !is_read && !set_has(&restricted, *object); i++)
            is_read = objects_may_alias(*object, read.at[i]);
        if (!is_read)
            set_add(types->memory.arena, &unread, *object);
    }
    return unread;
}

/* A history that the function only hands out may be larger than the budget. */
static bool is_only_output(const TypeFacts *types, const Set *unread, Value write) {
    const Cells *cells = &access_of(types, write)->written;
    vec_each (cell, cells)
        if (!set_has(unread, (*cell)->object) || (*cell)->object->kind == OBJECT_HEAP)
            return false;
    return cells->count && !LLVMGetFirstUse(write) &&
           (!LLVMIsAStoreInst(write) || is_plain_access(write));
}

/* Threads that are not the function's own may be counting there too. */
static bool is_shared_atomic_write(const TypeFacts *types, Value write) {
    if (is_concurrent(types, write) ||
        !(is_simple_update(write) ||
          (LLVMIsAStoreInst(write) && LLVMGetOrdering(write) != LLVMAtomicOrderingNotAtomic)))
        return false;
    vec_each (target, targets_of(types, accessed_pointer(write)))
        if (target->object->worlds)
            return true;
    return false;
}

bool is_skipped(const TypeFacts *types, const Set *unread, Value instruction) {
    if (is_shared_atomic_write(types, instruction))
        return true;
    /* The release of a stream or a handle must wait for the last rerun. */
    if (orders_device_work(instruction) || is_cuda_memory_call(instruction))
        return false;
    switch (operation_of(types->program, instruction)) {
    case OPERATION_STORE:
    case OPERATION_COPY:
    case OPERATION_FILL:
        return is_all_foreign(types, accessed_pointer(instruction)) ||
               is_only_output(types, unread, instruction);
    case OPERATION_FREE:
        return is_all_foreign(types, heap_operand(types->program, instruction));
    case OPERATION_INERT:
    case OPERATION_OPAQUE:
        return LLVMIsACallInst(instruction) && !is_repeatable_call(types->program, instruction) &&
               !directs_threads(types, instruction) && !is_unreachable_call(types, instruction);
    case OPERATION_RULED:
        return has_trait(types->program, instruction, TRAIT_FIRST_RUN) ||
               (is_mpi_call(types->program, instruction) &&
                !replays_itself(types->program, instruction));
    default:
        return false;
    }
}
