#include "typeanalysis/effects.h"

#include "ir/bridge.h"
#include "ir/compat.h"
#include "rules/described.h"
#include "typeanalysis/operation.h"

Touches callee_touches(const Callee *callee) {
    if (callee->library)
        return TOUCHES_DESCRIBED;
    return callee->traits & TRAIT_KEEPS_NOTHING ? TOUCHES_ARGUMENTS : TOUCHES_ANYTHING;
}

/* A user's rule speaks of derivatives. The function may still write to globals, and through them. */
Touches call_touches(const Program *program, Value instruction) {
    if (!LLVMIsACallInst(instruction))
        return TOUCHES_ARGUMENTS;
    if (bridge_touches_no_memory(instruction))
        return TOUCHES_NOTHING;
    if (call_kind(instruction) != CALL_PLAIN)
        return is_library_call(instruction) ? TOUCHES_DESCRIBED : TOUCHES_ANYTHING;
    return LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))
               ? TOUCHES_ARGUMENTS
               : callee_touches(describe_callee(program, instruction));
}

LibraryArgument argument_use(const Program *program, Value call, unsigned index) {
    CallKind kind = call_kind(call);
    if (kind != CALL_RULED && call_touches(program, call) == TOUCHES_NOTHING)
        return ARGUMENT_PLAIN;
    if (kind != CALL_PLAIN)
        return is_written(described_argument(call, index)) ? ARGUMENT_WRITTEN : ARGUMENT_PLAIN;
    return library_argument(describe_callee(program, call)->library, index);
}

bool writes_through(const Program *program, Value call, unsigned index) {
    LibraryArgument use = argument_use(program, call, index);
    return is_pointer(LLVMTypeOf(operand(call, index))) &&
           (use == ARGUMENT_WRITTEN || use == ARGUMENT_END || use == ARGUMENT_UNKNOWN);
}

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

/* Bodies. */

static Value variable_behind(const Program *program, Value pointer) {
    Value base = base_of(pointer);
    return has_trait(program, base, TRAIT_THREAD_LOCAL) ? operand(base, 0) : base;
}

/* Returns whether it is one of a global that can change. */
static bool add_read(const Program *program, Effects *effects, Value pointer) {
    Value global = LLVMIsAGlobalVariable(variable_behind(program, pointer));
    if (!global || LLVMIsGlobalConstant(global))
        return false;
    add_once(program->arena, &effects->read, global);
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

static void add_call(const Program *program, Effects *effects, Value call) {
    bool has_rule = describe_callee(program, call)->library != NULL, takes_global = false;
    for (unsigned i = 0; i < operand_count(call); i++) {
        takes_global |= add_read(program, effects, operand(call, i));
        if (has_rule && writes_through(program, call, i))
            add_write(program, effects, call, operand(call, i));
    }
    if (is_repeatable_call(program, call))
        return;
    effects->keeps_resources |= takes_global && !has_final_body(callee_of(call));
    if (has_rule)
        effects->contact = call;
    else
        add_effects(program, effects, callee_of(call));
}

void add_effects(const Program *program, Effects *effects, Value function) {
    if (!has_final_body(function)) {
        effects->calls_unseen_code = true;
        return;
    }
    if (!set_add(program->arena, &effects->functions, function))
        return;
    Set returning = blocks_that_return(program->arena, function);
    each_instruction (instruction, function)
        if (!set_has(&returning, block_of(instruction)))
            continue;
        else if (LLVMIsALoadInst(instruction) && is_plain_access(instruction))
            add_read(program, effects, operand(instruction, 0));
        else if (LLVMIsALoadInst(instruction))
            effects->has_state |= LLVMIsAtomic(instruction);
        else if (LLVMIsAStoreInst(instruction) || is_atomic_update(instruction))
            add_write(program, effects, instruction, accessed_pointer(instruction));
        else if (LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction))
            add_call(program, effects, instruction);
}

Effects effects_of(const Program *program, Value function) {
    Effects effects = {0};
    add_effects(program, &effects, function);
    return effects;
}
