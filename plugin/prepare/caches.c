/* A function may keep a copy of its input, and skip its work when it meets that input again. What an
 * earlier call has cached has no derivative. So an input never equals its copy until this call has
 * made one itself, and the function takes the way that it takes for a new input.
 *
 * Only copies of the inputs count. A test of anything else against its old value may as well ask whether
 * an iteration has converged. */
#include "plugin/prepare/copy.h"

#include "rules/operators.h"
#include "typeanalysis/threads.h"

static bool is_input_memory(const Targets *targets) {
    vec_each (target, targets)
        if (!target->object->origin || !LLVMIsAArgument(target->object->origin) ||
            object_is_written(target->object))
            return false;
    return targets->count > 0;
}

static bool is_input(const Activity *activity, Value value, unsigned depth) {
    enum { DEEPEST_CALL = 8 };
    if (!is_varied(activity, value) || depth > DEEPEST_CALL)
        return false;
    if (LLVMIsALoadInst(value))
        return is_input_memory(targets_of(activity->types, operand(value, 0)));
    if (!LLVMIsAArgument(value))
        return false;
    vec_each (call, &routine_of(activity->program, function_of(value))->call_sites)
        if (!is_input(activity, operand(*call, parameter_index(value)), depth + 1))
            return false;
    return true;
}

static bool copies_input(const Activity *activity, Value writer) {
    if (LLVMIsAStoreInst(writer))
        return is_input(activity, operand(writer, 0), 0);
    return operation_of(activity->program, writer) == OPERATION_COPY &&
           writes_varied(activity, writer) &&
           is_input_memory(targets_of(activity->types, operand(writer, 1)));
}

/* A cache only compares its old key. Code that computes with it, as a rate does, may divide by zero if
 * the test is overruled. */
static bool computes_with_key(const Activity *activity, Value key) {
    vec_each (target, targets_of(activity->types, key))
        vec_each (cell, &target->object->cells)
            vec_each (reader, &(*cell)->readers)
                if (position_same_offsets((*cell)->extent.start, target->position) &&
                    LLVMIsALoadInst(*reader) && is_useful(activity, *reader))
                    return true;
    return false;
}

/* The writes that fill the `bytes` bytes at `key`, if those outlast the call and get only inputs. */
static Values find_fillers(const Activity *activity, Value key, int64_t bytes) {
    Values fillers = {0};
    if (computes_with_key(activity, key))
        return fillers;
    vec_each (target, targets_of(activity->types, key)) {
        if (!target->object->home || caller_sees_shadow(target->object))
            return (Values){0};
        vec_each (cell, &target->object->cells)
            vec_each (writer, &(*cell)->writers) {
                if (!extents_overlap((*cell)->extent, (Extent){target->position, bytes}))
                    break;
                if (copies_input(activity, *writer))
                    add_once(activity->arena, &fillers, *writer);
                else if (writes_varied(activity, *writer) &&
                         position_same_offsets((*cell)->extent.start, target->position))
                    return (Values){0};
            }
    }
    return fillers;
}

/* Whether some result is stored for later calls, on only some paths. */
static bool stores_results(const Activity *activity) {
    const Program *program = activity->program;
    vec_each (cell, &activity->types->memory.cells) {
        const Object *object = (*cell)->object;
        const FlowNode *written = &activity->written[(*cell)->id];
        if (!object->home || caller_sees_shadow(object) || !written->varied)
            continue;
        vec_each (writer, &(*cell)->writers)
            if (writes_varied(activity, *writer) && !copies_input(activity, *writer) &&
                !always_runs(program, *writer))
                return true;
    }
    return false;
}

/* Each element has a key of its own then, which one flag cannot stand for. */
static bool has_many_keys(const Activity *activity, Value test) {
    for (unsigned side = 0; side < 2; side++) {
        Value key = operand(test, side);
        if (is_input(activity, key, 0))
            continue;
        vec_each (target, targets_of(activity->types, LLVMIsALoadInst(key) ? operand(key, 0) : key))
            if (target->position.stride)
                return true;
    }
    return false;
}

static Values fillers_behind(const Activity *activity, Value test) {
    bool is_bytewise = has_trait(activity->program, test, TRAIT_COMPARES);
    Values fillers = {0};
    if ((!is_bytewise && !is_equality_test(test)) || is_concurrent(activity->types, test))
        return fillers;
    for (unsigned side = 0; side < 2 && !fillers.count; side++) {
        Value own = operand(test, side), kept = operand(test, 1 - side);
        if (is_bytewise && is_input_memory(targets_of(activity->types, own)))
            fillers = find_fillers(activity, kept, 1);
        else if (!is_bytewise && LLVMIsALoadInst(kept) && is_input(activity, own, 0))
            fillers = find_fillers(activity, operand(kept, 0), accessed_bytes(kept));
    }
    return fillers;
}

static Value address_of_flag(Builder builder, Value flag) {
    return build_intrinsic(builder, "llvm.threadlocal.address", LLVMTypeOf(flag), &flag, 1);
}

static void set_flag(Builder builder, Value flag, bool is_set) {
    LLVMBuildStore(builder, LLVMConstInt(LLVMGlobalGetValueType(flag), is_set, false),
                   address_of_flag(builder, flag));
}

static void miss_until_filled(Copy *copy, Value test, const Values *fillers) {
    Unit *unit = copy->unit;
    Builder builder = unit->builder;
    Type type = LLVMInt32TypeInContext(unit->context);
    Value flag = LLVMAddGlobal(unit->module, type, "ad.is_filled");
    LLVMSetLinkage(flag, LLVMInternalLinkage);
    LLVMSetInitializer(flag, LLVMConstNull(type));
    LLVMSetThreadLocal(flag, true);
    position_at_entry(builder, copy->root);
    set_flag(builder, flag, false);
    vec_each (filler, fillers) {
        position_after(builder, *filler);
        set_flag(builder, flag, true);
    }
    Values users = users_of(unit->arena, test);
    position_after(builder, test);
    Value is_filled = LLVMBuildIsNotNull(
        builder, LLVMBuildLoad2(builder, type, address_of_flag(builder, flag), ""), "");
    Value differs = LLVMConstInt(LLVMTypeOf(test), !is_equality_test(test), false);
    Value answer = LLVMBuildSelect(builder, is_filled, test, differs, "");
    vec_each (user, &users)
        replace_operand(*user, test, answer);
}

bool bypass_stale_caches(Copy *copy, const Activity *activity) {
    bool changed = false;
    vec_each (test, &activity->program->instructions) {
        Values fillers = fillers_behind(activity, *test);
        if (!fillers.count || !runs_on_host(copy->unit->module) || !stores_results(activity))
            continue;
        miss_until_filled(copy, *test, has_many_keys(activity, *test) ? &(Values){0} : &fillers);
        changed = true;
    }
    return changed;
}
