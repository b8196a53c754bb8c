/* Partials are built at the end of their block, where they can share what the block computes. In a
 * huge function, the operands of those that go on the tape would stay live across thousands of
 * instructions. So each of those moves up to just after the last instruction that it depends on. That
 * also puts a cosine beside its sine, and LLVM computes the two in one call. */
#include "plugin/reverse/sweep.h"

#include "ir/bridge.h"
#include "rules/scalar.h"

#include <limits.h>

enum { IMMOVABLE = INT_MAX };

typedef struct {
    Sweep *sweep;
    Set at_end; /* generated arithmetic that follows the program's own instructions in its block */
    Map place_of; /* of those that have moved: the step that they now precede */
} Hoisting;

/* The first step before which a value of `block` is at hand, or could be. */
static unsigned earliest_place(const Hoisting *h, Block block, Value value) {
    const Program *program = h->sweep->program;
    if (!LLVMIsAInstruction(value) || block_of(value) != block || LLVMIsAPHINode(value))
        return 0;
    if (is_in_program(program, value))
        return step_of(program, value) + 1;
    if (map_get_number(&h->place_of, value))
        return (unsigned)map_get_number(&h->place_of, value);
    if (!set_has(&h->at_end, value))
        return IMMOVABLE;
    unsigned place = 0;
    for (unsigned i = 0; i < operand_count(value); i++)
        place = later_of(place, earliest_place(h, block, operand(value, i)));
    return place;
}

static void move_with_operands(Hoisting *h, Value value, unsigned place) {
    if (!set_remove(h->sweep->arena, &h->at_end, value))
        return;
    for (unsigned i = 0; i < operand_count(value); i++)
        if (LLVMIsAInstruction(operand(value, i)) && block_of(operand(value, i)) == block_of(value))
            move_with_operands(h, operand(value, i), place);
    bridge_move_before(value, h->sweep->routine->instructions.at[place]);
    map_set_number(h->sweep->arena, &h->place_of, value, place);
}

void hoist_stored_partials(Sweep *sweep) {
    Hoisting h = {.sweep = sweep};
    vec_each (info, &sweep->routine->blocks)
        for (Value at = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator((*info)->block));
             at && !is_in_program(sweep->program, at); at = LLVMGetPreviousInstruction(at))
            if (is_float(LLVMTypeOf(at)) && scalar_rule_for(at) && !bridge_has_effects(at))
                set_add(sweep->arena, &h.at_end, at);
    vec_each (value, &sweep->stored) {
        unsigned place =
            set_has(&h.at_end, *value) ? earliest_place(&h, block_of(*value), *value) : 0;
        /* Just before the terminator, it would come after the partials that use it. */
        if (place && place != IMMOVABLE &&
            !LLVMIsATerminatorInst(sweep->routine->instructions.at[place]))
            move_with_operands(&h, *value, place);
    }
}
