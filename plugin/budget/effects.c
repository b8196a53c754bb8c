/* The effects of the calls that a derivative makes, which a rerun must not repeat. */
#include "plugin/budget/reruns.h"

#include "rules/described.h"

bool is_mpi_call(const Program *program, Value call) {
    return is_library_call(call) && !is_remote_call(call) && has_trait(program, call, TRAIT_MPI);
}

bool replays_itself(const Program *program, Value call) {
    return is_mpi_call(program, call) &&
           (is_pointer(LLVMTypeOf(call)) || has_trait(program, call, TRAIT_REPLAYS));
}

bool holds_few_numbers(Value global, int64_t most_bytes) {
    Type type = LLVMGlobalGetValueType(global);
    return allocated_bytes(module_of(global), type) <= most_bytes && !holds_pointers(type);
}

Effects effects_of_all_calls(const Derivation *derivation) {
    const Program *program = derivation->program;
    Effects effects = {0};
    vec_each (entry, &derivation->program->instructions) {
        Value call = *entry;
        if (call_kind(call) == CALL_RULED && is_library_call(call))
            continue;
        if (call_kind(call) == CALL_RULED && calls_rule(derivation, call)) {
            const UserRules *rules = rules_of(derivation, call);
            add_effects(program, &effects, rules->augment);
            add_effects(program, &effects, rules->reverse);
        } else if (call_kind(call) == CALL_RULED ||
                   (LLVMIsACallInst(call) && operation_of(program, call) == OPERATION_OPAQUE &&
                    !is_unreachable_call(derivation->types, call))) {
            add_effects(program, &effects, callee_of(call));
        }
    }
    return effects;
}
