/* A function may keep a copy of its input, its *key*, and skip its work when it meets that input again.
 * What an earlier call has cached has no derivative. So an input never equals its key until this call has
 * stored one itself, and the function takes the way that it takes for every input nearby.
 *
 * Only keys that follow from the inputs alone count. A test of anything else against its old value may as
 * well ask whether an iteration has converged. */
#include "plugin/prepare/copy.h"

#include "rules/operators.h"
#include "rules/scalar.h"
#include "typeanalysis/threads.h"

enum { DEEPEST_SEARCH = 8 };

typedef struct {
    Value test;
    bool if_new;    /* its answer to a new input */
    Value key;      /* the address */
    Values fillers; /* the writes that store the key */
} KeyTest;

/* In a context, each load of a pointer has an object of its own. */
static bool is_same_memory(const TypeFacts *types, const Object *a, const Object *b,
                           unsigned depth) {
    if (a == b || !a->origin || !b->origin || !LLVMIsALoadInst(a->origin) ||
        !LLVMIsALoadInst(b->origin) || depth > DEEPEST_SEARCH)
        return a == b;
    const Targets *x = targets_of(types, operand(a->origin, 0));
    const Targets *y = targets_of(types, operand(b->origin, 0));
    return x->count && y->count && position_same_offsets(x->at->position, y->at->position) &&
           is_same_memory(types, x->at->object, y->at->object, depth + 1);
}

static Targets under_all_names(const Activity *activity, Value pointer) {
    Targets all = {0};
    vec_each (target, targets_of(activity->types, pointer))
        vec_each (object, &activity->types->memory.objects)
            if (is_same_memory(activity->types, target->object, *object, 0))
                vec_push(activity->arena, &all, (Target){*object, .position = target->position});
    return all;
}

/* Inputs. */

/* Nothing tells which array of a context `ad_wrt` names. */
static bool is_input_memory(const Activity *activity, Value pointer) {
    const Targets *targets = targets_of(activity->types, pointer);
    bool has_wrt = has_mark(program_root(activity->program)->function, HAS_WRT);
    vec_each (target, targets) {
        const Object *object = target->object;
        if (!object->origin || object_is_written(object) ||
            !(LLVMIsAArgument(object->origin) || object->home == WORLD_SHADOWED ||
              (has_wrt && declared_element(targets) != KIND_UNKNOWN)))
            return false;
    }
    Targets all = under_all_names(activity, pointer);
    vec_each (target, &all)
        if (object_is_written(target->object))
            return false;
    return targets->count > 0;
}

static bool is_conversion(Value value) {
    return LLVMIsAFPExtInst(value) || LLVMIsAFPTruncInst(value);
}

/* Or computed from inputs and constants, without a choice. */
static bool is_input(const Activity *activity, Value value, unsigned depth) {
    if (!is_varied(activity, value) || depth > DEEPEST_SEARCH)
        return false;
    if (LLVMIsALoadInst(value))
        return is_input_memory(activity, operand(value, 0));
    if (LLVMIsAArgument(value)) {
        vec_each (call, &routine_of(activity->program, function_of(value))->call_sites)
            if (!is_input(activity, operand(*call, parameter_index(value)), depth + 1))
                return false;
        return true;
    }
    if (!LLVMIsAInstruction(value) || (!is_conversion(value) && !scalar_rule_for(value)))
        return false;
    for (unsigned i = 0; i < operand_count(value); i++)
        if (is_varied(activity, operand(value, i)) &&
            !is_input(activity, operand(value, i), depth + 1))
            return false;
    return true;
}

static bool copies_input(const Activity *activity, Value writer) {
    if (LLVMIsAStoreInst(writer))
        return is_input(activity, operand(writer, 0), 0);
    return operation_of(activity->program, writer) == OPERATION_COPY &&
           writes_varied(activity, writer) && is_input_memory(activity, operand(writer, 1));
}

/* Keys. */

/* The writes that fill the `bytes` bytes at `key`, if those outlast the call and get only inputs. */
static Values find_fillers(const Activity *activity, Value key, int64_t bytes) {
    Values fillers = {0};
    Targets targets = under_all_names(activity, key);
    vec_each (target, &targets) {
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

static bool reaches(Arena *arena, const BlockInfo *from, const BlockInfo *to, Set *seen) {
    if (from == to || !set_add(arena, seen, to))
        return from == to;
    vec_each (before, &to->predecessors)
        if (reaches(arena, from, *before, seen))
            return true;
    return false;
}

static Values with_callers(const Program *program, Value instruction) {
    Values chain = call_chain(program, instruction), all = {0};
    vec_push(program->arena, &all, instruction);
    vec_each (call, &chain)
        if (is_in_program(program, *call))
            vec_push(program->arena, &all, *call);
    return all;
}

/* Whether `first` comes earlier on some path, in the first iteration of each loop. */
static bool leads_to(const Program *program, Value first, Value second) {
    Values firsts = with_callers(program, first), seconds = with_callers(program, second);
    vec_each (a, &firsts)
        vec_each (b, &seconds)
            if (function_of(*a) == function_of(*b))
                return step_of(program, *a) < step_of(program, *b) &&
                       reaches(program->arena, info_of(program, block_of(*a)),
                               info_of(program, block_of(*b)), &(Set){0});
    return false;
}

/* Whether a miss would compute with what `reader` has read before the filler. A phi behind the filler
 * takes it only after a hit. */
static bool is_used_on_miss(const Activity *activity, Value reader, Value filler) {
    const Program *program = activity->program;
    if (!LLVMIsALoadInst(reader))
        return operation_of(program, reader) == OPERATION_COPY;
    each_use (use, reader) {
        Value user = LLVMGetUser(use);
        if (is_in_program(program, user) &&
            (is_useful(activity, user) || is_void(LLVMTypeOf(user))) &&
            (leads_to(program, user, filler) ||
             (!LLVMIsAPHINode(user) && leads_to(program, filler, user))))
            return is_useful(activity, reader);
    }
    return false;
}

typedef enum { ONLY_COMPARED, NEW_KEY_USED, OLD_KEY_USED } KeyUse;

static KeyUse use_of_key(const Activity *activity, const KeyTest *test) {
    Value first = test->fillers.at[0];
    vec_each (filler, &test->fillers)
        if (leads_to(activity->program, *filler, first))
            first = *filler;
    KeyUse use = ONLY_COMPARED;
    Targets targets = under_all_names(activity, test->key);
    vec_each (target, &targets)
        vec_each (cell, &target->object->cells)
            vec_each (reader, &(*cell)->readers) {
                if (!extents_overlap((*cell)->extent, (Extent){target->position, 1}) ||
                    !activity->read[(*cell)->id].useful)
                    break;
                if (!leads_to(activity->program, first, *reader) &&
                    is_used_on_miss(activity, *reader, first))
                    return OLD_KEY_USED;
                use = NEW_KEY_USED;
            }
    return use;
}

/* Tests. */

/* The difference in `fabs(a - b) > tiny` and its kin. A wider band is part of the model. */
static Value difference_tested_by(Value test, bool *if_new) {
    static const double widest_band = 1e-6;
    for (unsigned side = 0; LLVMIsAFCmpInst(test) && side < 2; side++) {
        Value distance = operand(test, side), band = operand(test, 1 - side);
        if (!calls_function(distance, "llvm.fabs") || opcode_of(operand(distance, 0)) != LLVMFSub ||
            !(constant_real(band) <= widest_band))
            continue;
        *if_new = LLVMGetFCmpPredicate(test) & (side ? LLVMRealOLT : LLVMRealOGT);
        return operand(distance, 0);
    }
    return NULL;
}

/* Without fillers, unless it compares an input with a key. */
static KeyTest as_key_test(const Activity *activity, Value test) {
    bool is_bytewise = has_trait(activity->program, test, TRAIT_COMPARES);
    KeyTest found = {test, .if_new = is_bytewise};
    Value pair =
        is_bytewise || is_equality_test(test) ? test : difference_tested_by(test, &found.if_new);
    if (!pair || is_concurrent(activity->types, test))
        return found;
    for (unsigned side = 0; side < 2 && !found.fillers.count; side++) {
        Value own = operand(pair, side), kept = operand(pair, 1 - side);
        kept = is_conversion(kept) ? operand(kept, 0) : kept;
        found.key = !is_bytewise && LLVMIsALoadInst(kept) ? operand(kept, 0) : kept;
        if (is_bytewise ? is_input_memory(activity, own)
                        : LLVMIsALoadInst(kept) && is_input(activity, own, 0))
            found.fillers =
                find_fillers(activity, found.key, is_bytewise ? 1 : accessed_bytes(kept));
    }
    return found;
}

/* Whether something other than a key is stored for later calls, on only some paths. */
static bool stores_results(const Activity *activity, const Set *fillers) {
    vec_each (cell, &activity->types->memory.cells) {
        const Object *object = (*cell)->object;
        const FlowNode *written = &activity->written[(*cell)->id];
        if (!object->home || caller_sees_shadow(object) || !written->varied)
            continue;
        vec_each (writer, &(*cell)->writers)
            if (writes_varied(activity, *writer) && !set_has(fillers, *writer) &&
                !always_runs(activity->program, *writer))
                return true;
    }
    return false;
}

/* One flag cannot stand for the keys of an array's elements, so their test always fails. But under
 * `ad_wrt`, what looks like an input may be an iterate, whose test must hold once all of it is stored. */
static bool has_many_keys(const Activity *activity, const KeyTest *test) {
    const Program *program = activity->program;
    bool is_array = false, is_filled_apart = true;
    vec_each (target, targets_of(activity->types, test->key))
        is_array |= target->position.stride != 0;
    vec_each (filler, &test->fillers)
        is_filled_apart &= loop_of(program, *filler) != loop_of(program, test->test);
    return is_array && !(is_filled_apart && has_mark(program_root(program)->function, HAS_WRT));
}

static void set_flag(Builder builder, Value flag, bool is_set) {
    LLVMBuildStore(builder, LLVMConstInt(LLVMGlobalGetValueType(flag), is_set, false),
                   address_of_global(builder, flag));
}

static void miss_until_filled(Copy *copy, const KeyTest *key_test, const Values *fillers) {
    Value test = key_test->test;
    Unit *unit = copy->unit;
    Builder builder = unit->builder;
    Type type = LLVMInt32TypeInContext(unit->context);
    Value flag = add_thread_local(unit->module, type, "ad.is_filled");
    position_at_entry(builder, copy->root);
    set_flag(builder, flag, false);
    vec_each (filler, fillers) {
        position_after(builder, *filler);
        set_flag(builder, flag, true);
    }
    Values users = users_of(unit->arena, test);
    position_after(builder, test);
    Value is_filled = LLVMBuildIsNotNull(
        builder, LLVMBuildLoad2(builder, type, address_of_global(builder, flag), ""), "");
    Value differs = LLVMConstInt(LLVMTypeOf(test), key_test->if_new, false);
    Value answer = LLVMBuildSelect(builder, is_filled, test, differs, "");
    vec_each (user, &users)
        replace_operand(*user, test, answer);
}

bool bypass_stale_caches(Copy *copy, const Activity *activity) {
    VEC(KeyTest) tests = {0}, caches = {0};
    Set fillers = {0};
    vec_each (instruction, &activity->program->instructions) {
        KeyTest test = as_key_test(activity, *instruction);
        vec_each (filler, &test.fillers)
            set_add(activity->arena, &fillers, *filler);
        if (test.fillers.count)
            vec_push(activity->arena, &tests, test);
    }
    if (!tests.count || !copy->unit->target->checks_late)
        return false;
    bool has_results = stores_results(activity, &fillers);
    /* Code that computes with its old key, as a rate does, may divide by zero if it is overruled. */
    vec_each (test, &tests) {
        KeyUse use = use_of_key(activity, test);
        if (use == NEW_KEY_USED || (use == ONLY_COMPARED && has_results))
            vec_push(activity->arena, &caches, *test);
    }
    vec_each (cache, &caches)
        miss_until_filled(copy, cache,
                          has_many_keys(activity, cache) ? &(Values){0} : &cache->fillers);
    return caches.count > 0;
}
