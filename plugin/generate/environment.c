/* A partial may be infinite or out of range where its operation is not, as that of `sqrt` is at 0. So
 * each call into a derivative masks the floating-point traps that are on, and each call of libm that
 * the primal does not make puts `errno` back.
 *
 * LLVM takes arithmetic for pure, and would move it out of either bracket. Dependences hold it there:
 * the operands come from memory that the opening may have changed, and the result goes to memory that
 * the closing may read. For traps, that is only so on the cold path on which some are on. */
#include "plugin/generate/environment.h"

#include "rules/call.h"
#include "rules/callee.h"
#include "rules/scalar.h"

/* Traps. */

static bool is_harmless_call(Value call) {
    const ScalarRule *rule = scalar_rule_for(call);
    return rule ? scalar_rule_is_polynomial(rule, call)
                : called_by(call).traits & (TRAIT_INTRINSIC | TRAIT_CHECKS | TRAIT_TAPE);
}

/* The partials of a rational function are finite where it is, short of overflow. But LLVM may move a
 * division past the choice that keeps it from a zero. */
static bool is_rational(Value function) {
    bool divides = false, chooses = LLVMCountBasicBlocks(function) > 1;
    each_instruction (instruction, function) {
        if (opcode_of(instruction) == LLVMFRem ||
            (LLVMIsACallInst(instruction) && !is_harmless_call(instruction)))
            return false;
        divides |= opcode_of(instruction) == LLVMFDiv;
        chooses |= opcode_of(instruction) == LLVMSelect;
    }
    return !has_mark(function, READS_TAPE) && (!divides || !chooses);
}

static void pin_memory(Session *session, Value held, Value pointer) {
    runtime_call(&session->runtime, session->unit->builder, "__ad_traps_pin",
                 (Value[]){held, pointer});
}

static void hold_traps_around(Session *session, Value call, bool may_set_sse_alone) {
    Unit *unit = session->unit;
    Builder builder = unit->builder;
    position_before(builder, call);
    Value held = runtime_call(&session->runtime, builder, "__ad_traps_hold",
                              (Value[]){constant_i64(unit->context, may_set_sse_alone)});
    for (unsigned i = 0; i < operand_count(call); i++) {
        Value argument = operand(call, i);
        if (LLVMIsAConstant(argument) || !LLVMGetFirstUse(LLVMGetParam(callee_of(call), i)))
            continue;
        if (LLVMTypeOf(argument) == pointer_type(unit->context)) {
            pin_memory(session, held, argument);
        } else if (is_floating(LLVMTypeOf(argument))) {
            Value slot = in_new_slot(builder, argument);
            pin_memory(session, held, slot);
            LLVMSetOperand(call, i, load_slot(builder, slot));
        }
    }
    position_after(builder, call);
    if (LLVMGetFirstUse(call))
        pin_memory(session, held, in_new_slot(builder, call));
    runtime_call(&session->runtime, builder, "__ad_traps_release", &held);
}

/* A test would keep the caller's loop around a rational function from being vectorised. So that
 * gets one only in a module that turns traps on itself. */
void hold_traps(Session *session) {
    Module module = session->unit->module;
    if (session->unit->failed || !session->unit->target->masks_traps)
        return;
    bool sets_sse = LLVMGetNamedFunction(module, "llvm.x86.sse.ldmxcsr") != NULL;
    bool sets_traps = sets_sse || LLVMGetNamedFunction(module, "feenableexcept");
    Values calls = calls_into_derivatives(session);
    vec_each (call, &calls)
        if (sets_traps || !is_rational(callee_of(*call)))
            hold_traps_around(session, *call, sets_sse);
}

/* errno. */

static Value as_volatile(Value access) {
    LLVMSetVolatile(access, true);
    return access;
}

static Value store_volatile(Builder builder, Value value) {
    Value slot = build_entry_alloca(builder, LLVMTypeOf(value));
    as_volatile(LLVMBuildStore(builder, value, slot));
    return slot;
}

static void keep_errno_around(Unit *unit, Value call) {
    Builder builder = unit->builder;
    position_before(builder, call);
    Value address =
        build_named_call(builder, "__errno_location", pointer_type(unit->context), NULL, 0);
    Value saved =
        as_volatile(LLVMBuildLoad2(builder, LLVMInt32TypeInContext(unit->context), address, ""));
    Value slot = store_volatile(builder, operand(call, 0));
    LLVMSetOperand(call, 0, as_volatile(load_slot(builder, slot)));
    position_after(builder, call);
    store_volatile(builder, call);
    as_volatile(LLVMBuildStore(builder, saved, address));
    remove_mark(call, EXTRA_CALL);
}

void keep_errno(Unit *unit) {
    if (!reads_errno(unit->module))
        return;
    each_function (function, unit->module)
        each_instruction (call, function)
            if (LLVMIsACallInst(call) && has_mark(call, EXTRA_CALL))
                keep_errno_around(unit, call);
}
