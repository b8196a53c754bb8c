#include "plugin/budget/effects.h"

#include "ir/bridge.h"
#include "ir/compat.h"
#include "plugin/generate/rule_calls.h"
#include "rules/described.h"
#include "rules/library.h"
#include "rules/scalar.h"

int64_t state_bytes_of(const Program *program, Value call) {
    const Callee *callee = describe_callee(program, call);
    return callee->library && callee->traits & TRAIT_GENERATOR ? callee->written_bytes : 0;
}

bool is_repeatable_call(const Program *program, Value call) {
    const Callee *callee = describe_callee(program, call);
    if (scalar_rule_for(call) || state_bytes_of(program, call))
        return true;
    if (callee->traits & (TRAIT_INTRINSIC | TRAIT_FIRST_RUN))
        return !(callee->traits & (TRAIT_CLOCK | TRAIT_FIRST_RUN));
    return (callee->library &&
            (callee->library->role != ROLE_INERT || callee->traits & TRAIT_RUNTIME)) ||
           bridge_touches_no_memory(call);
}

bool writes_through(const Program *program, Value call, unsigned index) {
    if (!is_pointer(LLVMTypeOf(operand(call, index))))
        return false;
    if (call_kind(call) == CALL_RULED)
        return is_written(described_argument(call, index));
    LibraryArgument use = library_argument(describe_callee(program, call)->library, index);
    return use == ARGUMENT_WRITTEN || use == ARGUMENT_END;
}

bool is_mpi_call(const Program *program, Value call) {
    return is_library_call(call) && !is_remote_call(call) && has_trait(program, call, TRAIT_MPI);
}

bool replays_itself(const Program *program, Value call) {
    return is_mpi_call(program, call) &&
           (is_pointer(LLVMTypeOf(call)) || has_trait(program, call, TRAIT_REPLAYS));
}

static Value variable_behind(const Program *program, Value pointer) {
    Value base = base_of(pointer);
    return has_trait(program, base, TRAIT_THREAD_LOCAL) ? operand(base, 0) : base;
}

bool holds_few_numbers(Value global, int64_t most_bytes) {
    Type type = LLVMGlobalGetValueType(global);
    return allocated_bytes(module_of(global), type) <= most_bytes && !holds_pointers(type);
}

/* Returns whether it is one of a global that can change. */
static bool add_read(const Program *program, Effects *effects, Value pointer) {
    Value global = LLVMIsAGlobalVariable(variable_behind(program, pointer));
    if (!global || LLVMIsGlobalConstant(global))
        return false;
    add_once(program->arena, &effects->read, global);
    return true;
}

/* Clang computes the result of `count++` even where it is not used. */
static bool is_unused(Value value) {
    each_use (use, value)
        if (!LLVMIsABinaryOperator(LLVMGetUser(use)) || !is_unused(LLVMGetUser(use)))
            return false;
    return true;
}

static void add_write(const Program *program, Effects *effects, Value writer, Value pointer) {
    bool is_atomic = LLVMIsAtomic(writer);
    Value variable = variable_behind(program, pointer);
    if (LLVMIsAGlobalVariable(variable)) {
        add_once(program->arena, &effects->written, variable);
        effects->has_state |= !LLVMIsAAtomicRMWInst(writer) || !is_unused(writer);
        effects->keeps_resources |= is_atomic || holds_pointers(LLVMGlobalGetValueType(variable));
    } else if (!LLVMIsAAllocaInst(variable)) {
        effects->writes_through_pointers = true;
    }
}

static void add_function(const Program *program, Effects *effects, Value function, Set *seen);

static void add_call(const Program *program, Effects *effects, Value call, Set *seen) {
    bool takes_global = false;
    for (unsigned i = 0; i < operand_count(call); i++) {
        takes_global |= add_read(program, effects, operand(call, i));
        if (describe_callee(program, call)->library && writes_through(program, call, i))
            add_write(program, effects, call, operand(call, i));
    }
    if (is_repeatable_call(program, call))
        return;
    effects->keeps_resources |= takes_global && !has_final_body(callee_of(call));
    if (describe_callee(program, call)->library)
        effects->contact = call;
    else
        add_function(program, effects, callee_of(call), seen);
}

static void add_function(const Program *program, Effects *effects, Value function, Set *seen) {
    if (!has_final_body(function)) {
        effects->calls_unseen_code = true;
        return;
    }
    if (!set_add(program->arena, seen, function))
        return;
    Set returning = blocks_that_return(program->arena, function);
    each_instruction (instruction, function)
        if (!set_has(&returning, block_of(instruction)))
            continue;
        else if (LLVMIsALoadInst(instruction) && is_plain_access(instruction))
            add_read(program, effects, operand(instruction, 0));
        else if (LLVMIsALoadInst(instruction))
            effects->has_state |= LLVMIsAtomic(instruction);
        else if (LLVMIsAStoreInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
                 LLVMIsAAtomicCmpXchgInst(instruction))
            add_write(program, effects, instruction, accessed_pointer(instruction));
        else if (LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction))
            add_call(program, effects, instruction, seen);
}

Effects effects_of(const Program *program, Value function) {
    Effects effects = {0};
    add_function(program, &effects, function, &(Set){0});
    return effects;
}

Value function_called_for(const Derivation *derivation, Value call) {
    const UserRules *rules = user_rules_of(derivation->session, callee_of(call));
    Value rule = is_reverse(derivation) ? rules->augment : rules->tangent;
    return calls_rule(derivation, call) ? rule : callee_of(call);
}

Effects effects_of_rule(const Derivation *derivation, Value call) {
    return is_library_call(call)
               ? (Effects){0}
               : effects_of(derivation->program, function_called_for(derivation, call));
}

Effects effects_of_all_calls(const Derivation *derivation) {
    const Program *program = derivation->program;
    Effects effects = {0};
    Set seen = {0};
    vec_each (entry, &derivation->program->instructions) {
        Value call = *entry;
        if (call_kind(call) == CALL_RULED && is_library_call(call))
            continue;
        if (call_kind(call) == CALL_RULED && calls_rule(derivation, call)) {
            const UserRules *rules = user_rules_of(derivation->session, callee_of(call));
            add_function(program, &effects, rules->augment, &seen);
            add_function(program, &effects, rules->reverse, &seen);
        } else if (call_kind(call) == CALL_RULED ||
                   (LLVMIsACallInst(call) && operation_of(program, call) == OPERATION_OPAQUE &&
                    !is_unreachable_call(derivation->types, call))) {
            add_function(program, &effects, callee_of(call), &seen);
        }
    }
    return effects;
}
