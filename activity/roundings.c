/* A forward slice over integers. It follows memory by cells, and collapsed memory by the size and the C type
 * of the access, since all of that may be one object. */
#include "activity/roundings.h"

#include "ir/bridge.h"
#include "ir/metadata.h"
#include "rules/scalar.h"

bool is_rounding(Value instruction) {
    const ScalarRule *rule = LLVMIsACallInst(instruction) ? scalar_rule_for(instruction) : NULL;
    return LLVMIsAFPToSIInst(instruction) || LLVMIsAFPToUIInst(instruction) ||
           (rule && scalar_rule_rounds(rule));
}

bool is_conversion_to_float(Value instruction) {
    return LLVMIsASIToFPInst(instruction) || LLVMIsAUIToFPInst(instruction);
}

typedef struct {
    const TypeFacts *types;
    Arena *arena;
    Slice slice;
    Values collapsed_loads; /* of integers */
} Search;

static bool is_count(Value value) {
    Type type = LLVMIsAFunction(value) ? result_type(value) : LLVMTypeOf(value);
    return is_integer(type) && LLVMGetIntTypeWidth(type) > 1;
}

static void add(Search *search, Value value) {
    if (is_count(value) && set_add(search->arena, &search->slice.values, value))
        vec_push(search->arena, &search->slice.members, value);
}

static bool may_be_same_integer(const TypeFacts *types, Value first, Value second) {
    BridgeTypeRules *rules = bridge_type_rules_create(types->program->unit->module);
    bool may_be = accessed_bytes(first) == accessed_bytes(second) &&
                  !bridge_types_cannot_alias(rules, first, second);
    bridge_type_rules_dispose(rules);
    return may_be;
}

static void follow_collapsed_store(Search *search, Value store) {
    vec_each (known, &search->slice.stores)
        if (accessed_bytes(*known) == accessed_bytes(store) &&
            metadata_of(*known, "tbaa") == metadata_of(store, "tbaa"))
            return;
    vec_push(search->arena, &search->slice.stores, store);
    vec_each (load, &search->collapsed_loads)
        if (!set_has(&search->slice.values, *load) &&
            may_be_same_integer(search->types, store, *load))
            add(search, *load);
}

/* A copy takes the integer to wherever it writes. */
static void follow_write(Search *search, Value write, Value store) {
    const Cells *written = &access_of(search->types, write)->written;
    if (any_collapsed(written)) {
        follow_collapsed_store(search, store);
        return;
    }
    vec_each (cell, written)
        vec_each (other, &(*cell)->overlaps)
            if (set_add(search->arena, &search->slice.cells, *other))
                vec_each (reader, &(*other)->readers) {
                    if (LLVMIsALoadInst(*reader))
                        add(search, *reader);
                    else if (operation_of(search->types->program, *reader) == OPERATION_COPY)
                        follow_write(search, *reader, store);
                }
}

static void follow_use(Search *search, Value value, Value user) {
    const Program *program = search->types->program;
    Operation operation = operation_of(program, user);
    for (unsigned i = 0; i < operand_count(user); i++) {
        if (operand(user, i) != value)
            continue;
        if (operation == OPERATION_BITS || (operation == OPERATION_MOVE && move_passes(user, i)) ||
            (operation == OPERATION_INERT && has_trait(program, user, TRAIT_ABSOLUTE)))
            add(search, user);
        else if (operation == OPERATION_CALL)
            add(search, LLVMGetParam(callee_of(user), i));
        else if (operation == OPERATION_RETURN)
            add(search, function_of(user));
        else if (operation == OPERATION_STORE)
            follow_write(search, user, user);
    }
}

static void follow_copies_from_collapsed(Search *search) {
    const Program *program = search->types->program;
    vec_each (copy, &program->instructions)
        if (search->slice.stores.count && operation_of(program, *copy) == OPERATION_COPY &&
            any_collapsed(&access_of(search->types, *copy)->read))
            follow_write(search, *copy, search->slice.stores.at[0]);
}

Slice slice_forward(const TypeFacts *types, const Values *seeds) {
    const Program *program = types->program;
    Search search = {.types = types, .arena = program->arena};
    vec_each (load, &program->instructions)
        if (LLVMIsALoadInst(*load) && is_count(*load) &&
            any_collapsed(&access_of(types, *load)->read))
            vec_push(search.arena, &search.collapsed_loads, *load);
    vec_each (seed, seeds)
        add(&search, *seed);
    for (unsigned i = 0; i < search.slice.members.count; i++) {
        Value value = search.slice.members.at[i];
        bool had_stores = search.slice.stores.count;
        if (LLVMIsAFunction(value))
            vec_each (call, &routine_of(program, value)->call_sites)
                add(&search, *call);
        else
            each_use (use, value)
                if (is_in_program(program, LLVMGetUser(use)))
                    follow_use(&search, value, LLVMGetUser(use));
        if (!had_stores)
            follow_copies_from_collapsed(&search);
    }
    return search.slice;
}

bool touches_slice(const TypeFacts *types, const Slice *slice, Value access) {
    const Access *touched = access_of(types, access);
    const Cells *cells = LLVMIsALoadInst(access) ? &touched->read : &touched->written;
    if (any_collapsed(cells))
        vec_each (store, &slice->stores)
            if (may_be_same_integer(types, *store, access))
                return true;
    vec_each (cell, cells)
        if (set_has(&slice->cells, *cell))
            return true;
    return false;
}

static bool comes_back(const Activity *activity, Value rounding) {
    if (is_float(LLVMTypeOf(rounding)) && is_useful(activity, rounding))
        return true;
    Values seeds = {0};
    vec_push(activity->arena, &seeds, rounding);
    each_use (use, rounding)
        if (is_float(LLVMTypeOf(rounding)) && is_rounding(LLVMGetUser(use)))
            vec_push(activity->arena, &seeds, LLVMGetUser(use));
    Slice slice = slice_forward(activity->types, &seeds);
    vec_each (member, &slice.members)
        each_use (use, *member)
            if (is_conversion_to_float(LLVMGetUser(use)) && is_useful(activity, LLVMGetUser(use)))
                return true;
    return false;
}

Values find_roundings(const Activity *activity) {
    Values roundings = {0};
    vec_each (instruction, &activity->program->instructions)
        if (is_rounding(*instruction) && is_varied(activity, operand(*instruction, 0)) &&
            comes_back(activity, *instruction))
            vec_push(activity->arena, &roundings, *instruction);
    return roundings;
}
