/* An atomic update is a load and a store in one, which no analysis or generator knows. So it stays
 * as it is, inert, and its effect is spelled out around it: a load before, and after it a *ghost*
 * store of what it wrote. Ghosts are differentiated like any store, and erased at the end.
 *
 * Among threads, an addition whose result is unused has a ghost of another kind, which holds only what
 * is added. Threads can then do the derivatives of their additions in any order.
 *
 * A compare-and-swap succeeds if the value is the one that it expects, though another thread may have
 * changed the derivative since that was read. So the value is *refreshed*: read once more in the same
 * step as the swap, and given the new derivative if it is still the same. */
#include "plugin/prepare/copy.h"

#include "ir/bridge.h"
#include "ir/build.h"
#include "ir/compat.h"
#include "rules/device.h"
#include "rules/operators.h"
#include "rules/threads.h"
#include "typeanalysis/operation.h"

/* Unlike metadata, a scope of synchronisation survives every pass. */
static const char store_scope[] = "ad-ghost", addition_scope[] = "ad-ghost-addition",
                  twin_scope[] = "ad-ghost-twin";

static unsigned scope_named(Value value, const char *name) {
    return LLVMGetSyncScopeID(context_of(value), name, strlen(name));
}

static bool is_store_in(Value store, const char *scope) {
    return LLVMIsAStoreInst(store) && LLVMIsAtomic(store) &&
           LLVMGetAtomicSyncScopeID(store) == scope_named(store, scope);
}

bool is_ghost_addition(Value instruction) { return is_store_in(instruction, addition_scope); }

static bool is_ghost_of_update(Value instruction) {
    return is_store_in(instruction, store_scope) || is_ghost_addition(instruction);
}

bool is_ghost_store(Value instruction) {
    return is_ghost_of_update(instruction) || is_store_in(instruction, twin_scope);
}

static void erase_ghosts(Value function, bool (*is_ghost)(Value)) {
    each_instruction (store, function)
        if (is_ghost(store))
            LLVMInstructionEraseFromParent(store);
}

static Value like_update(Value access, Value update) {
    LLVMSetAlignment(access, LLVMGetAlignment(update));
    LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
    return access;
}

static Value word_of(Builder builder, Value value) {
    Type word = LLVMInt64TypeInContext(context_of(value));
    return is_pointer(LLVMTypeOf(value)) ? LLVMBuildPtrToInt(builder, value, word, "")
                                         : LLVMBuildIntCast2(builder, value, word, false, "");
}

/* What the update found, with the derivative or the shadow of what was loaded before it. The two
 * differ only if another thread came between. The stop keeps LLVM from folding the choice. */
static Value build_found(Session *session, Value found, Value loaded) {
    Builder builder = session->unit->builder;
    if (is_float(LLVMTypeOf(found)))
        return build_with_value(builder, found, loaded);
    Value word = word_of(builder, loaded);
    word = runtime_call(&session->runtime, builder, "__ad_stop_word", &word);
    Value is_same = LLVMBuildICmp(builder, LLVMIntEQ, word, word_of(builder, found), "");
    return LLVMBuildSelect(builder, is_same, loaded, found, "");
}

static Value build_written(Builder builder, Value update, Value old) {
    static const struct {
        Value (*combine)(Builder builder, Value left, Value right, const char *name);
        const char *intrinsic;
    } operations[] = {
        [LLVMAtomicRMWBinOpAdd] = {LLVMBuildAdd, NULL},
        [LLVMAtomicRMWBinOpSub] = {LLVMBuildSub, NULL},
        [LLVMAtomicRMWBinOpAnd] = {LLVMBuildAnd, NULL},
        [LLVMAtomicRMWBinOpNand] = {LLVMBuildAnd, NULL},
        [LLVMAtomicRMWBinOpOr] = {LLVMBuildOr, NULL},
        [LLVMAtomicRMWBinOpXor] = {LLVMBuildXor, NULL},
        [LLVMAtomicRMWBinOpMax] = {NULL, "llvm.smax"},
        [LLVMAtomicRMWBinOpMin] = {NULL, "llvm.smin"},
        [LLVMAtomicRMWBinOpUMax] = {NULL, "llvm.umax"},
        [LLVMAtomicRMWBinOpUMin] = {NULL, "llvm.umin"},
        [LLVMAtomicRMWBinOpFAdd] = {LLVMBuildFAdd, NULL},
        [LLVMAtomicRMWBinOpFSub] = {LLVMBuildFSub, NULL},
        [LLVMAtomicRMWBinOpFMax] = {NULL, "llvm.maxnum"},
        [LLVMAtomicRMWBinOpFMin] = {NULL, "llvm.minnum"},
    };
    LLVMAtomicRMWBinOp kind = LLVMGetAtomicRMWBinOp(update);
    Value pair[] = {old, operand(update, 1)};
    const char *name = operations[kind].intrinsic;
    if (name)
        return build_intrinsic(builder, name, LLVMTypeOf(old), pair, 2);
    if (!operations[kind].combine) /* an exchange */
        return pair[1];
    Value result = operations[kind].combine(builder, pair[0], pair[1], "");
    return kind == LLVMAtomicRMWBinOpNand ? LLVMBuildNot(builder, result, "") : result;
}

/* A store to where `access` goes, which is an update, a store, or a call of the runtime that adds. */
static void build_ghost(Builder builder, Value access, Value written, const char *scope) {
    Value ghost = LLVMBuildStore(builder, written, accessed_pointer(access));
    LLVMSetOrdering(ghost, LLVMAtomicOrderingMonotonic);
    if (!LLVMIsACallInst(access))
        LLVMSetAlignment(ghost, LLVMGetAlignment(access));
    LLVMSetAtomicSyncScopeID(ghost, scope_named(ghost, scope));
    LLVMSetVolatile(ghost, true);
}

void build_twin_store(Builder builder, Value store, Value written) {
    build_ghost(builder, store, written, twin_scope);
}

/* Returns what takes the place of the update's result. */
static Value spell_out(Session *session, Value update) {
    Builder builder = session->unit->builder;
    Value loaded = like_update(
        LLVMBuildLoad2(builder, LLVMTypeOf(operand(update, 1)), operand(update, 0), ""), update);
    Value kept = LLVMInstructionClone(update);
    LLVMInsertIntoBuilder(builder, kept);
    if (LLVMIsAAtomicRMWInst(update)) {
        Value old = build_found(session, kept, loaded);
        build_ghost(builder, update, build_written(builder, update, old), store_scope);
        return old;
    }
    Value old = build_found(session, LLVMBuildExtractValue(builder, kept, 0, ""), loaded);
    Value succeeded = LLVMBuildExtractValue(builder, kept, 1, "");
    build_ghost(builder, update, LLVMBuildSelect(builder, succeeded, operand(update, 2), old, ""),
                store_scope);
    return LLVMBuildInsertValue(builder, kept, old, 0, "");
}

static bool is_operation(Value update, LLVMAtomicRMWBinOp operation) {
    return LLVMIsAAtomicRMWInst(update) && LLVMGetAtomicRMWBinOp(update) == operation;
}

static bool is_mere_addition(Value update) {
    if (called_by(update).traits & TRAIT_ADDS)
        return true;
    return (is_operation(update, LLVMAtomicRMWBinOpFAdd) ||
            is_operation(update, LLVMAtomicRMWBinOpFSub)) &&
           is_simple_update(update) && is_unused(update) &&
           (uses_openmp(module_of(update)) || target_info(module_of(update))->is_gpu);
}

/* The ghost comes first, so that no later load is given its value. */
static void spell_out_addition(Builder builder, Value update) {
    Value added = operand(update, 1);
    if (is_operation(update, LLVMAtomicRMWBinOpFSub))
        added = LLVMBuildFNeg(builder, added, "");
    build_ghost(builder, update, added, addition_scope);
}

static bool is_atomic_load_of(Value load, Value pointer) {
    return LLVMIsALoadInst(load) && LLVMIsAtomic(load) && operand(load, 0) == pointer;
}

bool is_observed(Value value) {
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        bool only_computes = LLVMIsABinaryOperator(user) || LLVMIsACastInst(user) ||
                             LLVMIsACmpInst(user) || LLVMIsASelectInst(user) ||
                             LLVMIsAExtractValueInst(user) ||
                             (callee_of(user) && bridge_touches_no_memory(user));
        if (only_computes ? is_observed(user) : !is_ghost_store(user))
            return true;
    }
    return false;
}

static bool ends_step(Value instruction) {
    return (LLVMIsAStoreInst(instruction) && LLVMIsAtomic(instruction)) ||
           called_by(instruction).sync;
}

static Value without_casts(Value value) {
    while (LLVMIsABitCastInst(value))
        value = operand(value, 0);
    return value;
}

static bool was_read(Value value) { return LLVMIsAPHINode(value) || LLVMIsALoadInst(value); }

Value refreshed_value(Value exchange, Value *stale) {
    Value fresh = LLVMIsASelectInst(without_casts(operand(exchange, 1)));
    bool is_refreshed = fresh && is_atomic_load_of(operand(fresh, 1), operand(exchange, 0)) &&
                        was_read(without_casts(operand(fresh, 2)));
    *stale = is_refreshed ? without_casts(operand(fresh, 2)) : NULL;
    return is_refreshed ? fresh : NULL;
}

/* In all that runs after `start`, which is itself included. */
static void replace_from(Value start, Value old, Value replacement) {
    FunctionAnalyses *flow = analyses_create(function_of(start));
    Block own = block_of(start);
    bool has_started = false;
    each_instruction (user, function_of(start)) {
        has_started |= user == start;
        bool is_phi = LLVMIsAPHINode(user) != NULL;
        for (unsigned i = 0; i < operand_count(user); i++) {
            if (operand(user, i) != old)
                continue;
            Block block = is_phi ? LLVMGetIncomingBlock(user, i) : block_of(user);
            if (block == own ? is_phi || has_started : bridge_dominates(flow, own, block))
                LLVMSetOperand(user, i, replacement);
        }
    }
    analyses_dispose(flow);
}

static void refresh(Session *session, Value exchange) {
    Builder builder = session->unit->builder;
    Value stale = without_casts(operand(exchange, 1)), start = exchange;
    Type word = LLVMTypeOf(operand(exchange, 1));
    if (!is_integer(word) || !was_read(stale))
        return;
    Value pointer = operand(exchange, 0);
    for (Value at = NULL; (at = LLVMGetPreviousInstruction(start)) && at != stale &&
                          at != pointer && !LLVMIsAPHINode(at) && !ends_step(at);)
        start = at;
    position_before(builder, start);
    Value loaded = like_update(LLVMBuildLoad2(builder, word, pointer, ""), exchange);
    Value fresh = build_found(session, LLVMBuildBitCast(builder, stale, word, ""), loaded);
    replace_from(start, stale, LLVMBuildBitCast(builder, fresh, LLVMTypeOf(stale), ""));
}

void refresh_expected_values(Session *session, Value function) {
    if (uses_openmp(module_of(function)))
        each_instruction (exchange, function)
            if (LLVMIsAAtomicCmpXchgInst(exchange) && is_simple_update(exchange))
                refresh(session, exchange);
}

void expand_atomic_updates(Session *session, Value function) {
    Builder builder = session->unit->builder;
    erase_ghosts(function, is_ghost_of_update); /* those of an inner derivative */
    each_instruction (update, function) {
        if (is_mere_addition(update)) {
            position_before(builder, update);
            spell_out_addition(builder, update);
        } else if (is_simple_update(update)) {
            position_before(builder, update);
            replace_instruction(update, spell_out(session, update));
        }
    }
}

void find_atomic_step(Value access, Value *first, Value *last) {
    *first = *last = access;
    if (is_ghost_addition(access))
        while (!is_mere_addition(*last) && !LLVMIsATerminatorInst(LLVMGetNextInstruction(*last)))
            *last = LLVMGetNextInstruction(*last);
    if (!is_store_in(access, store_scope))
        return;
    for (Value at = access; (at = LLVMGetPreviousInstruction(at)) && !ends_step(at);)
        if (is_atomic_load_of(at, operand(access, 1)))
            *first = at;
}

void erase_ghost_stores(Module module) {
    each_function (function, module)
        erase_ghosts(function, is_ghost_store);
}
