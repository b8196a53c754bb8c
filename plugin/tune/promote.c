/* Free additions to memory commute, even where they meet. So a loop that adds to one place can
 * sum in a register and add once, provided that all else which might touch the place only adds too. LLVM would
 * need to know that nothing else touches it. Where only some iterations add, the place may not exist otherwise, so a sum
 * of zero is not added. */
#include "plugin/tune/tune.h"

#include "access/dependences.h"
#include "access/loops.h"
#include "access/reductions.h"
#include "ir/diagnostics.h"

enum { LONGEST_LOOP = 2000 };

typedef struct {
    CountedLoop loop;
    Value load, store, address;
    bool is_conditional;
} Promotion;

typedef VEC(Promotion) Promotions;

static void find_promotions(Arena *arena, FunctionAnalyses *flow, const CountedLoop *loop,
                            Promotions *found) {
    Touches touches = {0};
    Map load_of = {0}; /* by both accesses of an addition */
    unsigned length = 0;
    each_instruction_of_loop (instruction, loop) {
        if (++length > LONGEST_LOOP || !add_touches(arena, instruction, &touches))
            return;
        Value load = freely_updated_by(flow, instruction);
        if (load) {
            map_set(arena, &load_of, load, load);
            map_set(arena, &load_of, instruction, load);
        }
    }
    vec_each (own, &touches) {
        Value load = own->is_written ? map_get(&load_of, own->instruction) : NULL;
        bool holds = load && scev_can_be_built(flow, scev_of(flow, own->pointer), loop->header);
        vec_each (other, &touches) {
            Value added = holds ? map_get(&load_of, other->instruction) : NULL;
            holds = holds && ((added && LLVMTypeOf(added) == LLVMTypeOf(load)) ||
                              !may_meet(flow, loop->header, *own, *other));
        }
        if (holds)
            vec_push(arena, found,
                     (Promotion){*loop, load, own->instruction, NULL,
                                 !bridge_dominates(flow, block_of(load), loop->latch)});
    }
}

static void promote(Unit *unit, const Promotion *promotion) {
    Builder builder = unit->builder;
    Value load = promotion->load, store = promotion->store, zero = LLVMConstNull(LLVMTypeOf(load));
    remark(unit, store, "sums in a register what this loop adds to one place");
    position_before(builder, LLVMGetBasicBlockTerminator(promotion->loop.preheader));
    Value slot = in_new_slot(builder, zero);
    position_before(builder, load);
    LLVMReplaceAllUsesWith(load, load_slot(builder, slot));
    position_before(builder, store);
    LLVMBuildStore(builder, operand(store, 0), slot);

    bridge_move_before(store, first_non_phi(promotion->loop.exit));
    position_before(builder, store);
    Value sum = load_slot(builder, slot);
    if (promotion->is_conditional) {
        Value adds = build_any(builder, LLVMBuildFCmp(builder, LLVMRealUNE, sum, zero, ""));
        Block before = block_of(store), adding = bridge_split_before(store),
              rest = bridge_split_before(LLVMGetNextInstruction(store));
        LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
        LLVMPositionBuilderAtEnd(builder, before);
        LLVMBuildCondBr(builder, adds, adding, rest);
    }
    bridge_move_before(load, store);
    LLVMSetOperand(load, 0, promotion->address);
    LLVMSetOperand(store, 1, promotion->address);
    position_before(builder, store);
    LLVMSetOperand(store, 0, build_free_sum(builder, load, sum));
}

void promote_sums(Unit *unit, Value function) {
    FunctionAnalyses *flow = analyses_create(function);
    Blocks loops = innermost_loops(unit->arena, flow, function);
    Promotions promotions = {0};
    CountedLoop loop;
    vec_each (header, &loops)
        if (find_counted_loop(unit->arena, flow, *header, &loop))
            find_promotions(unit->arena, flow, &loop, &promotions);
    vec_each (promotion, &promotions)
        promotion->address =
            scev_build(flow, scev_of(flow, operand(promotion->store, 1)), promotion->loop.header);
    analyses_dispose(flow);
    vec_each (promotion, &promotions)
        promote(unit, promotion);
    if (promotions.count)
        run_passes(function, "sroa");
}
