/* A journal is told of bytes before they are touched. It holds each as it was when first told, so it may
 * be told early: once before a loop, if the footprint of an access in it is known and exact. */
#include "plugin/generate/keep.h"

#include "access/hull.h"
#include "plugin/generate/rule_calls.h"
#include "rules/described.h"

static void add_operand(const TypeFacts *types, MemoryOperands *all, MemoryOperand own) {
    if (own.cells->count || is_simple_update(own.instruction))
        vec_push(types->memory.arena, all, own);
}

MemoryOperands memory_operands(const TypeFacts *types, Value at) {
    const Access *access = access_of(types, at);
    Operation operation = operation_of(types->program, at);
    MemoryOperands all = {0};
    for (unsigned i = 0; operation == OPERATION_RULED && i < operand_count(at); i++) {
        add_operand(types, &all, (MemoryOperand){at, i, false, &access->of_argument[i].read});
        add_operand(types, &all, (MemoryOperand){at, i, true, &access->of_argument[i].written});
    }
    /* The analyses see only that a generator writes its state, which it reads too. */
    bool updates = is_simple_update(at) || state_bytes_of(types->program, at);
    if (updates || operation == OPERATION_LOAD || operation == OPERATION_COPY)
        add_operand(types, &all,
                    (MemoryOperand){at, operation == OPERATION_COPY, false,
                                    updates ? &access->written : &access->read});
    if (updates || is_write(operation))
        add_operand(types, &all,
                    (MemoryOperand){at, operation == OPERATION_STORE, true, &access->written});
    return all;
}

Value build_operand_bytes(const Derivation *derivation, Value instruction, unsigned index) {
    if (!LLVMIsACallInst(instruction))
        return build_i64(derivation, accessed_bytes(instruction));
    int64_t state = state_bytes_of(derivation->program, instruction);
    if (call_kind(instruction) != CALL_RULED)
        return state ? build_i64(derivation, state) : build_size(derivation->builder, instruction);
    Value extent = rules_of(derivation, instruction)->extent;
    Values arguments = {0};
    vec_push(derivation->arena, &arguments,
             LLVMConstInt(LLVMInt32TypeInContext(derivation->unit->context), index, false));
    for (unsigned i = 0; i < operand_count(instruction); i++)
        vec_push(derivation->arena, &arguments, operand(instruction, i));
    return extent ? build_call(derivation->builder, extent, arguments.at, arguments.count) : NULL;
}

void save_pieces(Derivation *derivation, const Body *body, const char *saver, Pieces pieces) {
    build_runtime_call(
        derivation, saver,
        (Value[]){body->tape, pieces.start, pieces.count, pieces.stride, pieces.bytes});
}

Pieces whole_global(Builder builder, Value global) {
    return one_piece(address_of_global(builder, global), size_of_global(global));
}

static void save_operand(Derivation *derivation, const Body *body, FunctionAnalyses *flow,
                         const Journal *journal, const MemoryOperand *own) {
    Value at = own->instruction, start = operand(at, own->index), pair[2];
    position_before(derivation->builder, at);
    Value bytes = build_operand_bytes(derivation, at, own->index);
    if (!bytes && journal->build_extent)
        bytes = journal->build_extent(derivation, body, at, own->index);
    const char *saver = own->is_written ? journal->saves_written : journal->saves_read;
    const Loop *loop = loop_of(derivation->program, at);
    bool is_scalar = !LLVMIsACallInst(at);
    Footprint all;
    if (is_scalar && loop &&
        find_footprint_in_nest(&(Survey){derivation->program, flow, loop->parent, loop}, at,
                               &all) &&
        !all.conditions.count && build_repetitions(flow, loop, &all, pair, 1)) {
        start = scev_build(flow, all.start, loop->header->block);
        position_before(derivation->builder, LLVMGetBasicBlockTerminator(loop->preheader->block));
        save_pieces(derivation, body, saver, (Pieces){start, pair[1], pair[0], bytes});
    } else if (is_scalar && own->is_written && journal->saves_scalar) {
        build_runtime_call(derivation, journal->saves_scalar, (Value[]){body->tape, start, bytes});
    } else if (bytes) {
        save_pieces(derivation, body, saver, one_piece(start, bytes));
    }
}

/* `__ad_map_wipe` clears only shadows that were zero when the journal began. */
void build_journal(Derivation *derivation, const Body *body, const Journal *journal) {
    FunctionAnalyses *flow = analyses_create(body->routine->function);
    vec_each (instruction, &body->routine->instructions) {
        MemoryOperands all = memory_operands(derivation->types, *instruction);
        vec_each (own, &all)
            if (!has_trait(derivation->program, *instruction, TRAIT_WIPES) &&
                journal->wants(derivation, own))
                save_operand(derivation, body, flow, journal, own);
    }
    analyses_dispose(flow);
}

static Value access_like(Derivation *derivation, Value access, Value store) {
    LLVMSetAlignment(access, LLVMGetAlignment(store));
    classify_access(derivation, access, SIDE_PRIMAL, store);
    return access;
}

Value load_old_value(Derivation *derivation, Value store) {
    position_before(derivation->builder, store);
    return access_like(
        derivation,
        LLVMBuildLoad2(derivation->builder, LLVMTypeOf(operand(store, 0)), operand(store, 1), ""),
        store);
}

void store_again(Derivation *derivation, Builder builder, Value store, Value value, Value address) {
    access_like(derivation, LLVMBuildStore(builder, value, address), store);
}
