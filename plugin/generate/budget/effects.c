#include "plugin/generate/budget/effects.h"

#include "ir/bridge.h"
#include "ir/compat.h"
#include "plugin/session/user_rules.h"
#include "rules/described.h"
#include "rules/library.h"
#include "rules/scalar.h"

static const LibraryRule *rule_of(Value call) {
    return callee_of(call) ? library_rule_for(callee_of(call)) : NULL;
}

int64_t state_bytes_of(Value call) {
    static const struct {
        const char *name;
        int64_t bytes;
    } generators[] = {{"erand48", 6}, {"jrand48", 6}, {"nrand48", 6}, {"rand_r", 4}};
    const LibraryRule *rule = rule_of(call);
    for (unsigned i = 0; rule && i < COUNT_OF(generators); i++)
        if (strcmp(rule->name, generators[i].name) == 0)
            return generators[i].bytes;
    return 0;
}

bool is_repeatable_call(Value call) {
    const LibraryRule *rule = rule_of(call);
    if (scalar_rule_for(call) || state_bytes_of(call))
        return true;
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
        return bridge_touches_no_memory(call);
    if (calls_named(call, "llvm."))
        return !strstr(name_of(callee_of(call)), "counter") &&
               !strstr(name_of(callee_of(call)), ".x86.rd") && !calls_named(call, "llvm.instrprof");
    return (rule && (rule->role != ROLE_INERT || has_prefix(rule->name, "__ad_"))) ||
           bridge_touches_no_memory(call);
}

bool writes_through(Value call, unsigned index) {
    if (!is_pointer(LLVMTypeOf(operand(call, index))))
        return false;
    if (call_kind(call) == CALL_RULED)
        return is_written(described_argument(call, index));
    LibraryArgument use = library_argument(rule_of(call), index);
    return use == ARGUMENT_WRITTEN || use == ARGUMENT_END;
}

bool is_mpi_call(Value call) {
    return is_library_call(call) && !is_remote_call(call) &&
           (calls_named(call, "MPI_") || calls_named(call, "__ad_mpi_") ||
            calls_named(call, "__ad_remote_"));
}

bool replays_itself(Value call) {
    return is_mpi_call(call) &&
           (is_pointer(LLVMTypeOf(call)) || calls_named(call, "__ad_mpi_close"));
}

static Value variable_behind(Value pointer) {
    Value base = base_of(pointer);
    return calls_named(base, "llvm.threadlocal.address") ? operand(base, 0) : base;
}

bool holds_few_numbers(Value global, int64_t most_bytes) {
    Type type = LLVMGlobalGetValueType(global);
    return allocated_bytes(module_of(global), type) <= most_bytes && !holds_pointers(type);
}

/* Returns whether it is one of a global that can change. */
static bool add_read(Arena *arena, Effects *effects, Value pointer) {
    Value global = LLVMIsAGlobalVariable(variable_behind(pointer));
    if (!global || LLVMIsGlobalConstant(global))
        return false;
    add_once(arena, &effects->read, global);
    return true;
}

static void add_write(Arena *arena, Effects *effects, Value pointer, bool is_atomic) {
    Value variable = variable_behind(pointer);
    if (LLVMIsAGlobalVariable(variable)) {
        add_once(arena, &effects->written, variable);
        effects->keeps_resources |= is_atomic || holds_pointers(LLVMGlobalGetValueType(variable));
    } else if (!LLVMIsAAllocaInst(variable)) {
        effects->writes_more = true;
    }
}

static void add_function(Arena *arena, Effects *effects, Value function, Set *seen);

static void add_call(Arena *arena, Effects *effects, Value call, Set *seen) {
    bool takes_global = false;
    for (unsigned i = 0; i < operand_count(call); i++) {
        takes_global |= add_read(arena, effects, operand(call, i));
        if (rule_of(call) && writes_through(call, i))
            add_write(arena, effects, operand(call, i), false);
    }
    if (is_repeatable_call(call))
        return;
    effects->keeps_resources |= takes_global && !has_final_body(callee_of(call));
    if (rule_of(call))
        effects->contact = call;
    else
        add_function(arena, effects, callee_of(call), seen);
}

static void add_function(Arena *arena, Effects *effects, Value function, Set *seen) {
    if (!has_final_body(function)) {
        effects->writes_more = effects->calls_unseen_code = true;
        return;
    }
    if (!set_add(arena, seen, function))
        return;
    Set returning = blocks_that_return(arena, function);
    each_instruction (instruction, function)
        if (!set_has(&returning, block_of(instruction)))
            continue;
        else if (LLVMIsALoadInst(instruction) && is_plain_access(instruction))
            add_read(arena, effects, operand(instruction, 0));
        else if (LLVMIsAStoreInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
                 LLVMIsAAtomicCmpXchgInst(instruction))
            add_write(arena, effects, accessed_pointer(instruction), LLVMIsAtomic(instruction));
        else if (LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction))
            add_call(arena, effects, instruction, seen);
}

Effects effects_of(Arena *arena, Value function) {
    Effects effects = {0};
    add_function(arena, &effects, function, &(Set){0});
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
               : effects_of(derivation->arena, function_called_for(derivation, call));
}

Effects effects_of_all_calls(const Derivation *derivation) {
    Arena *arena = derivation->arena;
    Effects effects = {0};
    Set seen = {0};
    vec_each (entry, &derivation->program->instructions) {
        Value call = *entry;
        if (call_kind(call) == CALL_RULED && is_library_call(call))
            continue;
        if (call_kind(call) == CALL_RULED && calls_rule(derivation, call)) {
            const UserRules *rules = user_rules_of(derivation->session, callee_of(call));
            add_function(arena, &effects, rules->augment, &seen);
            add_function(arena, &effects, rules->reverse, &seen);
        } else if (call_kind(call) == CALL_RULED ||
                   (LLVMIsACallInst(call) &&
                    operation_of(derivation->program, call) == OPERATION_OPAQUE)) {
            add_function(arena, &effects, callee_of(call), &seen);
        }
    }
    return effects;
}
