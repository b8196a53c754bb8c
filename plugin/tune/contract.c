/* Hands the products of a nest to the runtime, which interchanges, tiles and vectorises them. Before the nest,
 * the runtime decides whether it gains. If so, each run of the core
 * is *bypassed*: sums are read from cells, and factors are left in cells. All else in the nest runs as before. */
#include "plugin/tune/tune.h"

#include "ir/diagnostics.h"
#include "plugin/tune/handover.h"

static void note_address(Handover *handover, Value access) {
    Scev address = scev_of(handover->flow, accessed_pointer(access));
    map_set(handover->unit->arena, &handover->address_of, access,
            scev_build(handover->flow, address, vec_last(&handover->nest->core.loops).header));
}

static void note_addresses(Handover *handover) {
    const Nest *nest = handover->nest;
    const CountedLoop *core = &vec_last(&nest->core.loops);
    vec_each (input, &nest->inputs)
        if (*input && is_defined_in(handover->flow, core, *input))
            note_address(handover, *input);
    vec_each (sum, &nest->core.sums)
        if (sum->start && sum->store)
            note_address(handover, sum->store);
}

/* Where the cells of the current iteration start. */
static Value build_cells(const Handover *handover) {
    const Nest *nest = handover->nest;
    Builder builder = handover->unit->builder;
    const CountedLoop *loop = loop_of_rows(nest);
    Value row = handover->row;
    if (nest->loops.count == nest->core.loops.count)
        return row;
    position_before(builder, LLVMGetFirstInstruction(loop->header));
    Value cells = LLVMBuildPhi(builder, LLVMTypeOf(row), "cells");
    position_before(builder, LLVMGetBasicBlockTerminator(loop->latch));
    add_incoming(cells, row, loop->preheader);
    add_incoming(
        cells,
        build_offset(builder, cells, constant_i64(handover->unit->context, nest->cell_bytes)),
        loop->latch);
    return cells;
}

static Value cell_address(const Handover *handover, Value cells, unsigned index) {
    Unit *unit = handover->unit;
    return build_offset(
        unit->builder, cells,
        LLVMBuildMul(unit->builder, handover->cell_stride, constant_i64(unit->context, index), ""));
}

static void bypass_core(const Handover *handover) {
    const Nest *nest = handover->nest;
    Unit *unit = handover->unit;
    Builder builder = unit->builder;
    const CountedLoop *core = &vec_last(&nest->core.loops);
    Value cells = build_cells(handover), jump = LLVMGetBasicBlockTerminator(core->preheader);
    Block bypass = LLVMInsertBasicBlockInContext(unit->context, core->header, "bypass");
    position_before(builder, jump);
    LLVMBuildCondBr(builder, handover->is_open, bypass, core->header);
    LLVMInstructionEraseFromParent(jump);

    LLVMPositionBuilderAtEnd(builder, bypass);
    for (unsigned i = 0; i < nest->inputs.count; i++) {
        Value input = nest->inputs.at[i],
              address = input ? map_get(&handover->address_of, input) : NULL;
        if (address)
            input = unaligned(LLVMBuildLoad2(builder, LLVMTypeOf(input), address, ""));
        if (input)
            unaligned(LLVMBuildStore(builder, input, cell_address(handover, cells, i)));
    }
    Map result_of = {0};
    for (unsigned i = 0; i < nest->core.sums.count; i++) {
        const Accumulation *sum = &nest->core.sums.at[i];
        if (!sum->start)
            continue;
        Value result = unaligned(LLVMBuildLoad2(
            builder, nest->core.type, cell_address(handover, cells, nest->cell_of_sum[i] - 1), ""));
        result = sum->is_ordered ? result : build_free_sum(builder, sum->start, result);
        map_set(unit->arena, &result_of, sum->result, result);
        if (sum->store)
            unaligned(LLVMBuildStore(builder, result, map_get(&handover->address_of, sum->store)));
    }
    LLVMBuildBr(builder, core->exit);
    each_instruction_in (phi, core->exit) {
        Value value = LLVMIsAPHINode(phi) ? incoming_from(phi, core->latch) : NULL;
        if (value)
            add_incoming(phi, copy_or_original(&result_of, value), bypass);
    }
}

void contract_nests(Runtime *runtime, Value function) {
    Unit *unit = runtime->unit;
    FunctionAnalyses *flow = analyses_create(function);
    Blocks loops = innermost_loops(unit->arena, flow, function);
    VEC(Handover) handovers = {0};
    vec_each (header, &loops) {
        const Nest *nest = choose_nest(unit->arena, flow, *header);
        if (nest)
            vec_push(unit->arena, &handovers,
                     (Handover){.nest = nest, .unit = unit, .runtime = runtime, .flow = flow});
    }
    vec_each (handover, &handovers) {
        remark(unit, first_non_phi(handover->nest->loops.at[0].header),
               handover->nest->is_interchanged
                   ? "interchanges this loop with the one around it, if their arrays lie apart"
                   : arena_format(unit->arena,
                                  "runs %u loops as a matrix product, if they are long and their "
                                  "arrays lie apart",
                                  handover->nest->loops.count));
        note_addresses(handover);
        hand_over(handover);
    }
    analyses_dispose(flow);
    vec_each (handover, &handovers)
        bypass_core(handover);
}
