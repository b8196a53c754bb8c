/* `__ad_stop` marks a temporary. Each scalar in it goes through an operation without a derivative.
 * So does each number that is loaded from, or stored in, a variable that Enzyme's attribute makes inactive. */
#include "plugin/prepare/copy.h"

#include "rules/call.h"
#include "rules/operators.h"

static Value stopped(Session *session, Value value) {
    Builder builder = session->unit->builder;
    Type type = LLVMTypeOf(value);
    if (is_float(type))
        return build_stop(builder, value);
    if (is_pointer(type))
        return runtime_call(&session->runtime, builder, "__ad_stop_pointer", &value);
    Value word = runtime_call(&session->runtime, builder, "__ad_stop_word", &value);
    return LLVMBuildIntCast2(builder, word, type, false, "");
}

/* These may hold floats where their LLVM type shows none. */
static bool is_stopped_by_the_word(Module module, Type type) {
    if (is_integer(type))
        return stored_bytes(module, type) > 8;
    return is_union(type);
}

static void stop_memory(Session *session, Value address, Type type) {
    Unit *unit = session->unit;
    if (is_stopped_by_the_word(unit->module, type)) {
        int64_t bytes = allocated_bytes(unit->module, type), word = gcd(bytes, 8);
        type = LLVMArrayType2(LLVMIntTypeInContext(unit->context, 8 * (unsigned)word),
                              (uint64_t)(bytes / word));
    }
    if (!is_compound(type)) {
        Value value = LLVMBuildLoad2(unit->builder, type, address, "");
        LLVMSetAlignment(value, 1);
        LLVMSetAlignment(LLVMBuildStore(unit->builder, stopped(session, value), address), 1);
        return;
    }
    for (unsigned i = 0; i < member_count(type); i++) {
        Value offset = constant_i64(unit->context, member_offset(unit->module, type, i));
        stop_memory(session, build_offset(unit->builder, address, offset), member_type(type, i));
    }
}

/* Clang annotates a member or a local by a call, and a global by an entry in a list. Either has the
 * variable first and the word second. */
static bool marks_inactive(Arena *arena, Value user) {
    bool is_annotation = LLVMIsAConstantStruct(user) || LLVMIsAConstantArray(user) ||
                         calls_function(user, "llvm.ptr.annotation* llvm.var.annotation*");
    const char *word =
        is_annotation && operand_count(user) > 1 ? constant_string(arena, operand(user, 1)) : NULL;
    return word && strcmp(word, "enzyme_inactive") == 0;
}

static bool is_inactive(Arena *arena, Value address, Map *verdicts) {
    while (opcode_of(address) == LLVMGetElementPtr ||
           (LLVMIsACallInst(address) && called_by(address).traits & TRAIT_THREAD_LOCAL))
        address = operand(address, 0);
    if (!LLVMIsAGlobalVariable(address) && !LLVMIsAAllocaInst(address))
        return marks_inactive(arena, address);
    if (!map_get(verdicts, address)) {
        map_set(arena, verdicts, address, address);
        each_use (use, address)
            if (marks_inactive(arena, LLVMGetUser(use)))
                map_set(arena, verdicts, address, LLVMGetUser(use));
    }
    return map_get(verdicts, address) != address;
}

static void stop_inactive_variables(Session *session, Value function) {
    Unit *unit = session->unit;
    Map verdicts = {0}; /* a variable's annotation, or else the variable */
    each_instruction (access, function) {
        bool is_load = LLVMIsALoadInst(access);
        if (!is_load_or_store(access))
            continue;
        Value number = moved_value(access);
        if (!is_float(LLVMTypeOf(number)) ||
            !is_inactive(unit->arena, accessed_pointer(access), &verdicts))
            continue;
        Values users = is_load ? users_of(unit->arena, access) : (Values){&access, 1, 1};
        position_before(unit->builder, is_load ? LLVMGetNextInstruction(access) : access);
        Value constant = stopped(session, number);
        vec_each (user, &users)
            replace_operand(*user, number, constant);
    }
}

void expand_stops(Session *session, Value function) {
    stop_inactive_variables(session, function);
    each_instruction (call, function) {
        if (!calls_function(call, "__ad_stop_object"))
            continue;
        Value temporary = LLVMIsAAllocaInst(operand(call, 0));
        position_before(session->unit->builder, call);
        if (temporary)
            stop_memory(session, temporary, LLVMGetAllocatedType(temporary));
        else
            report_problem(session->unit,
                           (Problem){call, "__ad_stop_object is not given a local variable",
                                     "use the macro __ad_stop"},
                           NULL);
        LLVMInstructionEraseFromParent(call);
    }
}
