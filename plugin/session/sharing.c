/* Two requests are equal if their words and types are, their functions have the same body, they name
 * the same globals and callbacks, and their callers are compiled for the same processor. Their other
 * operands become parameters of the shared function, but for those that are the same constant in all.
 * The optimiser makes such sets too, as it unrolls or inlines an entry call before the link. */
#include "plugin/session/sharing.h"

#include "ir/bridge.h"
#include "ir/diagnostics.h"
#include "plugin/session/request.h"

#include <llvm-c/DebugInfo.h>

typedef struct {
    Request first;
    Values calls;
} Class;

typedef VEC(Class) Classes;

/* A program may choose among callers for different processors as it runs. */
static const char *const processor_marks[] = {"target-cpu", "target-features"};

static bool have_same_processor(Value a, Value b) {
    for (unsigned i = 0; i < COUNT_OF(processor_marks); i++)
        if (strcmp(mark_of(a, processor_marks[i]), mark_of(b, processor_marks[i])) != 0)
            return false;
    return true;
}

static bool have_same_text(Arena *arena, Value a, Value b, unsigned index) {
    return strcmp(constant_string(arena, operand(a, index)),
                  constant_string(arena, operand(b, index))) == 0;
}

/* Constant counts set a Jacobian's mode and width, and so does one count for both sides. */
static bool have_same_counts(const Request *a, const Request *b) {
    if (!a->input)
        return true;
    unsigned n = a->input->count, m = a->output ? a->output->count : n;
    unsigned counts[] = {n, m, a->batch ? a->batch : n};
    for (unsigned i = 0; i < COUNT_OF(counts); i++) {
        Value first = operand(a->call, counts[i]), second = operand(b->call, counts[i]);
        if (first != second && (LLVMIsAConstant(first) || LLVMIsAConstant(second)))
            return false;
    }
    return (operand(a->call, n) == operand(a->call, m)) ==
           (operand(b->call, n) == operand(b->call, m));
}

static bool are_equal(const Session *session, const Request *a, const Request *b) {
    Arena *arena = session->unit->arena;
    if (operand_count(a->call) != operand_count(b->call) ||
        callee_of(a->call) != callee_of(b->call) ||
        !have_same_processor(function_of(a->call), function_of(b->call)) ||
        !have_same_text(arena, a->call, b->call, WORDS_OPERAND) ||
        !have_same_text(arena, a->call, b->call, SHAPES_OPERAND) || !have_same_counts(a, b) ||
        !bridge_have_same_body(source_body(session, a->function),
                               source_body(session, b->function)))
        return false;
    for (unsigned i = FIXED_OPERANDS; i < operand_count(a->call); i++) {
        Value first = operand(a->call, i), second = operand(b->call, i);
        bool is_fixed = LLVMIsAFunction(first) || LLVMIsAFunction(second);
        if (LLVMTypeOf(first) != LLVMTypeOf(second) || (is_fixed && first != second))
            return false;
    }
    for (unsigned i = 0; i < LLVMCountParams(a->function); i++) {
        Value first = operand(a->call, a->groups[i].value),
              second = operand(b->call, b->groups[i].value);
        if ((a->inputs[i].global || b->inputs[i].global) &&
            (first != second || !LLVMIsAConstant(first)))
            return false;
    }
    return true;
}

static void add_request(Session *session, Classes *classes, Value call) {
    Arena *arena = session->unit->arena;
    Request request;
    if (!request_parse(session->unit, call, &request) || request.mode == MODE_ADJOINT)
        return;
    vec_each (class, classes)
        if (are_equal(session, &class->first, &request)) {
            vec_push(arena, &class->calls, call);
            return;
        }
    vec_push(arena, classes, (Class){.first = request});
    vec_push(arena, &vec_last(classes).calls, call);
}

static bool varies(const Values *calls, unsigned index) {
    Value first = operand(calls->at[0], index);
    vec_each (call, calls)
        if (operand(*call, index) != first)
            return true;
    return !LLVMIsAConstant(first);
}

/* The first operand that is the same as that one in each call. */
static unsigned first_alike(const Values *calls, unsigned index) {
    for (unsigned other = FIXED_OPERANDS;; other++) {
        bool is_alike = true;
        vec_each (call, calls)
            is_alike &= operand(*call, other) == operand(*call, index);
        if (is_alike)
            return other;
    }
}

static void share(Unit *unit, const Values *calls) {
    Builder builder = unit->builder;
    Value model = calls->at[0];
    VEC(unsigned) passed = {0};
    Types types = {0};
    for (unsigned i = FIXED_OPERANDS; i < operand_count(model); i++)
        if (varies(calls, i)) {
            vec_push(unit->arena, &passed, i);
            vec_push(unit->arena, &types, LLVMTypeOf(operand(model, i)));
        }
    Value shared =
        LLVMAddFunction(unit->module, "ad.shared",
                        LLVMFunctionType(LLVMTypeOf(model), types.at, types.count, false));
    LLVMSetLinkage(shared, LLVMInternalLinkage);
    for (unsigned i = 0; i < COUNT_OF(processor_marks); i++)
        if (has_mark(function_of(model), processor_marks[i]))
            add_mark(shared, processor_marks[i], mark_of(function_of(model), processor_marks[i]));
    add_mark(shared, SERVES_SEVERAL, "");
    Value request = LLVMInstructionClone(model);
    open_block(builder, shared);
    LLVMInsertIntoBuilder(builder, request);
    LLVMInstructionSetDebugLoc(request, LLVMInstructionGetDebugLoc(model));
    LLVMBuildRet(builder, is_void(LLVMTypeOf(model)) ? NULL : request);
    Value *arguments = arena_array(unit->arena, Value, passed.count);
    for (unsigned i = 0; i < passed.count; i++) {
        unsigned alike = first_alike(calls, passed.at[i]);
        LLVMSetOperand(request, passed.at[i],
                       alike < passed.at[i] ? operand(request, alike) : LLVMGetParam(shared, i));
    }
    vec_each (call, calls) {
        for (unsigned i = 0; i < passed.count; i++)
            arguments[i] = operand(*call, passed.at[i]);
        position_before(builder, *call);
        replace_instruction(*call, build_call(builder, shared, arguments, passed.count));
    }
}

/* On a device, a derivative depends on the kernel around its entry call. */
void share_equal_requests(Session *session) {
    Unit *unit = session->unit;
    if (unit->target->is_gpu)
        return;
    Classes classes = {0};
    each_function (function, unit->module)
        if (!is_pristine(function))
            each_instruction (call, function)
                if (LLVMIsACallInst(call) && is_request(call))
                    add_request(session, &classes, call);
    vec_each (class, &classes)
        if (class->calls.count > 1)
            share(unit, &class->calls);
}
