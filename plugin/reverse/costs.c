/* What the planner takes each choice to cost. */
#include "plugin/reverse/sweep.h"

#include "rules/scalar.h"

/* Costs, in additions. Storing costs more with each byte, for the cache that it takes. */
enum { KEEP_COST = 1, STORE_COST = 6, LOAD_COST = 2, SIMPLE_COST = 1, DIVISION_COST = 12 };
enum { MOST_ELEMENTS = 1 << 20 };

static int64_t weighted(const Sweep *sweep, Value value, int64_t cost) {
    const double most_frequent = 1e9;
    double frequency = frequency_of(sweep, loop_of(sweep->program, value));
    return (int64_t)(frequency < most_frequent ? frequency : most_frequent) * cost;
}

int64_t store_cost(const Sweep *sweep, Value value, Type type) {
    const Snapshot *snapshot = snapshot_at(sweep, value);
    if (snapshot)
        return weighted(
            sweep, value,
            (int64_t)(snapshot->elements < MOST_ELEMENTS ? snapshot->elements : MOST_ELEMENTS) *
                accessed_bytes(snapshot->tile.loads.at[0].access));
    if (keeps_values(sweep, loop_of(sweep->program, value)))
        return weighted(sweep, value, KEEP_COST);
    int64_t cost = STORE_COST + stored_bytes(sweep->derivation->unit->module, type);
    return weighted(sweep, value, sweep->derivation->unit->target->tape_cost * cost);
}

int64_t compute_cost(const Sweep *sweep, Value value) {
    if (LLVMIsAStoreInst(value))
        return store_cost(sweep, value, LLVMTypeOf(operand(value, 0))) +
               weighted(sweep, value, 2 * LOAD_COST);
    if (LLVMIsALoadInst(value))
        return weighted(sweep, value, LOAD_COST);
    /* What only the derivative uses is computed once, in either sweep. But in the forward one, a
     * sine or a cosine comes with the other: see hoist.c. */
    bool is_paired = sweep->is_huge && calls_function(value, "llvm.sin llvm.cos");
    if (!is_in_program(sweep->program, value) && !is_paired)
        return 0;
    const ScalarRule *rule = scalar_rule_for(value);
    if (rule)
        return weighted(sweep, value, scalar_rule_cost(rule));
    LLVMOpcode opcode = opcode_of(value);
    bool divides =
        opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem;
    if (divides && !LLVMIsAConstant(operand(value, 1)))
        return weighted(sweep, value, DIVISION_COST);
    /* Addresses and indices mostly fold into their users, and LLVM vectorises only what it can see. */
    return is_float(LLVMTypeOf(value)) || LLVMIsACmpInst(value)
               ? weighted(sweep, value, SIMPLE_COST)
               : 0;
}
