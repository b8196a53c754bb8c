/* `__ad_stop` marks a temporary. Each scalar in it goes through an operation without a derivative. */
#include "plugin/prepare/copy.h"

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

void expand_stops(Session *session, Value function) {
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
