/* An active number that leaves as text or through a file, and comes back within the call.
 *
 * Programs print results and read their input all the time, so this takes only what the code itself
 * connects: one buffer that nothing else fills, one stream, or two streams of one name. */
#include "activity/problems.h"

#include "rules/callee.h"

static bool passes_varied(const Activity *activity, Value call) {
    for (unsigned i = 0; i < operand_count(call); i++)
        if (is_varied(activity, operand(call, i)))
            return true;
    return false;
}

/* Only the first argument of `fwrite` is bytes, and the last is its stream. */
static bool writes_block(const Activity *activity, Value call) {
    return has_trait(activity->program, call, TRAIT_PRINTS) &&
           !LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call));
}

static bool lets_number_out(const Activity *activity, Value call) {
    if (!writes_block(activity, call))
        return passes_varied(activity, call);
    vec_each (target, targets_of(activity->types, operand(call, 0)))
        if (!is_collapsed(target->object) && holds_derivatives(activity, target->object))
            return true;
    return false;
}

static Value stream_of(Value call) {
    bool is_formatted = LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call));
    return operand(call, is_formatted ? 0 : operand_count(call) - 1);
}

/* A buffer may hold another name each time. */
static bool is_fixed_name(Value name) {
    return LLVMIsAArgument(name) || (LLVMIsAGlobalVariable(name) && LLVMIsGlobalConstant(name));
}

static bool is_same_file(const Program *program, Value a, Value b) {
    return a == b || (has_trait(program, a, TRAIT_OPENS_STREAM) &&
                      has_trait(program, b, TRAIT_OPENS_STREAM) && operand(a, 0) == operand(b, 0) &&
                      is_fixed_name(operand(a, 0)));
}

static bool gives_useful_number(const Activity *activity, Value call) {
    vec_each (written, &access_of(activity->types, call)->written)
        vec_each (cell, &(*written)->overlaps)
            if (activity->read[(*cell)->id].useful && !is_collapsed((*cell)->object))
                return true;
    return is_useful(activity, call);
}

/* The call that has printed an active number into the buffer, if all that write there do. */
static Value printer_into(const Activity *activity, Value buffer, Value reader) {
    Value printer = NULL;
    vec_each (target, targets_of(activity->types, buffer))
        vec_each (cell, &target->object->cells)
            vec_each (writer, &(*cell)->writers) {
                Operation operation = operation_of(activity->program, *writer);
                if (operation == OPERATION_FILL || operation == OPERATION_ALLOCATE ||
                    (operation == OPERATION_STORE && LLVMIsAConstant(operand(*writer, 0))))
                    continue;
                if (operation != OPERATION_INERT || is_collapsed(target->object) ||
                    !passes_varied(activity, *writer))
                    return NULL;
                printer = may_follow(activity->program, *writer, reader) ? *writer : printer;
            }
    return printer;
}

static Value source_of(const Activity *activity, Value call, const Values *writes) {
    const Program *program = activity->program;
    const LibraryRule *rule = describe_callee(program, call)->library;
    if (has_trait(program, call, TRAIT_READS_STREAM)) {
        vec_each (write, writes)
            if (is_same_file(program, stream_of(*write), stream_of(call)) &&
                may_follow(program, *write, call))
                return *write;
        return NULL;
    }
    bool parses = rule && operand_count(call) && is_pointer(LLVMTypeOf(operand(call, 0))) &&
                  (rule->result == RESULT_FLOAT || has_trait(program, call, TRAIT_SCANS));
    return parses ? printer_into(activity, operand(call, 0), call) : NULL;
}

void find_text_problems(const Activity *activity, Findings *findings) {
    const Program *program = activity->program;
    Values writes = {0};
    vec_each (call, &program->instructions)
        if (has_trait(program, *call, TRAIT_PRINTS) && lets_number_out(activity, *call))
            vec_push(activity->arena, &writes, *call);
    vec_each (call, &program->instructions) {
        Value source = LLVMIsACallInst(*call) ? source_of(activity, *call, &writes) : NULL;
        if (!source || !gives_useful_number(activity, *call))
            continue;
        Problem problem = {
            *call,
            with_place(
                activity->arena,
                "an active number comes back from text or from a file, without its derivative",
                "it leaves", source),
            "keep the number in memory, or wrap it in __ad_stop where it leaves"};
        vec_push(activity->arena, findings, (Finding){problem, FAILS_ALWAYS});
    }
}
