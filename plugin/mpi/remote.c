/* What the rules of calls that communicate are told, by the convention of <ad/rules.h>. */
#include "plugin/generate/derivation.h"

#include "access/hull.h"
#include "rules/described.h"

extern const Feature mpi_feature;

enum { IN_REVERSE = 1, HOLDS_FLOATS = 2, READ_BACK = 4 };

/* The buffer is the first argument. */
static unsigned facts_of(const Derivation *derivation, Value call) {
    const Access *access = &access_of(derivation->types, call)->of_argument[0];
    unsigned facts = is_reverse(derivation) ? IN_REVERSE : 0;
    vec_each (cell, &access->read) {
        Kinds kinds = cell_held(*cell);
        if (kinds & KINDS_FLOATING || (kinds & KIND_UNKNOWN && caller_sees_shadow((*cell)->object)))
            facts |= HOLDS_FLOATS;
    }
    vec_each (cell, &access->written)
        if ((*cell)->object != derivation->types->foreign &&
            is_read_back(derivation->activity, *cell, call))
            facts |= READ_BACK;
    return facts;
}

/* Each direction of each derivation gets a name of its own, from the name of what it derives. */
static Value build_part(Derivation *derivation, Value parent) {
    const uint64_t spread = 0x9e3779b97f4a7c15;
    Builder builder = derivation->builder;
    uint64_t own = (uint64_t)*(unsigned *)state_of(derivation, &mpi_feature) * WIDEST + 1;
    Value base = LLVMBuildMul(builder, parent, build_i64(derivation, (int64_t)spread), "");
    base = LLVMBuildAdd(builder, base, build_i64(derivation, (int64_t)own), "");
    return LLVMBuildAdd(builder, base, lane_index(derivation, builder), "");
}

static Value supply(Derivation *derivation, Value call, unsigned index) {
    if (!is_remote_call(call))
        return NULL;
    if ((int)index == supplied_argument(call, "facts"))
        return LLVMConstInt(LLVMTypeOf(operand(call, index)), facts_of(derivation, call), false);
    return (int)index == supplied_argument(call, "part")
               ? build_part(derivation, operand(call, index))
               : NULL;
}

/* An inner derivation may have come first. */
static void supply_site(Derivation *derivation, Value call) {
    int index = supplied_argument(call, "site");
    if (index < 0 || !LLVMIsNull(operand(call, (unsigned)index)))
        return;
    Values calls = call_chain(derivation->program, call);
    LLVMSetOperand(call, (unsigned)index,
                   problem_string(derivation->unit, (Problem){call, "\t", ""}, &calls));
}

/* The most bytes that any of its targets has from the pointer on. */
static int64_t most_room(const Derivation *derivation, Value pointer) {
    int64_t most = 0;
    vec_each (target, targets_of(derivation->types, pointer)) {
        const Object *object = target->object;
        int64_t bytes = UNBOUNDED;
        if (object->kind == OBJECT_GLOBAL && !LLVMIsDeclaration(object->origin))
            bytes =
                allocated_bytes(derivation->unit->module, LLVMGlobalGetValueType(object->origin));
        else if ((object->kind == OBJECT_STACK || object->kind == OBJECT_HEAP) &&
                 operation_of(derivation->program, object->origin) == OPERATION_ALLOCATE)
            bytes = constant_size(object->origin);
        if (bytes && bytes != UNBOUNDED && !target->position.stride && !is_collapsed(object))
            bytes -= target->position.low;
        else if (!bytes || bytes == UNBOUNDED)
            return UNBOUNDED;
        most = bytes > most ? bytes : most;
    }
    return most ? most : UNBOUNDED;
}

/* The bytes from a pointer to the end of its object: exactly if the allocation is in sight. */
static Value build_room(const Derivation *derivation, Value pointer, Value offset) {
    Builder builder = derivation->builder;
    Value base = base_of(pointer);
    Value within = LLVMBuildAdd(builder, bytes_between(builder, base, pointer), offset, "");
    if (LLVMIsASelectInst(base))
        return LLVMBuildSelect(builder, operand(base, 0),
                               build_room(derivation, operand(base, 1), within),
                               build_room(derivation, operand(base, 2), within), "");
    bool is_allocation = LLVMIsAInstruction(base) && is_in_program(derivation->program, base) &&
                         operation_of(derivation->program, base) == OPERATION_ALLOCATE;
    Value size = is_allocation ? build_size(builder, base) : NULL;
    if (size)
        return LLVMBuildSub(builder, size, within, "");
    return LLVMBuildSub(builder, build_i64(derivation, most_room(derivation, pointer)), offset, "");
}

static void supply_room(Derivation *derivation, Value call) {
    int index = supplied_argument(call, "room");
    if (index < 0 || operand(call, (unsigned)index) != build_i64(derivation, -1))
        return;
    position_before(derivation->builder, call);
    LLVMSetOperand(
        call, (unsigned)index,
        build_room(derivation, operand(call, (unsigned)index - 1), build_i64(derivation, 0)));
}

/* Lets the family see to it that nothing is still under way when the function returns. */
static void bracket_root(Derivation *derivation) {
    const Routine *root = program_root(derivation->program);
    Value enter = LLVMGetNamedFunction(derivation->unit->module, "__ad_remote_enter");
    Value leave = LLVMGetNamedFunction(derivation->unit->module, "__ad_remote_leave");
    if (!enter || !leave || !root->exit)
        return;
    position_at_entry(derivation->builder, root->function);
    Value entered = build_call(derivation->builder, enter, NULL, 0);
    position_before(derivation->builder, LLVMGetBasicBlockTerminator(root->exit->block));
    build_call(derivation->builder, leave, &entered, 1);
}

static void prepare_remote_calls(Derivation *derivation) {
    bool communicates = false;
    vec_each (call, &derivation->program->instructions) {
        supply_site(derivation, *call);
        supply_room(derivation, *call);
        communicates |= is_remote_call(*call);
    }
    if (communicates)
        bracket_root(derivation);
}

/* No two derivations of a module start with as many functions made. */
static void take_serial_number(Derivation *derivation) {
    *(unsigned *)state_of(derivation, &mpi_feature) = derivation->session->generated.count;
}

const Feature mpi_feature = {
    .state_bytes = sizeof(unsigned),
    .after = {[STAGE_ANALYSE] = take_serial_number, [STAGE_LINEARISE] = prepare_remote_calls},
    .supply = supply,
};
