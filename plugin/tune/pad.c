/* The code generator passes a vector from block to block in scalars, unless its length is a power of two. So
 * each phi of another length gets idle lanes, which cost nothing within a block. */
#include "plugin/tune/tune.h"

#include "ir/build.h"
#include "plugin/session/request.h"

/* The first lanes of a vector, and poison beyond its end. */
static Value resize(Builder builder, Value vector, unsigned length) {
    Type index = LLVMInt32TypeInContext(context_of(vector));
    Value mask[WIDEST];
    for (unsigned i = 0; i < length; i++)
        mask[i] = i < member_count(LLVMTypeOf(vector)) ? LLVMConstInt(index, i, false)
                                                       : LLVMGetPoison(index);
    return LLVMBuildShuffleVector(builder, vector, LLVMGetPoison(LLVMTypeOf(vector)),
                                  LLVMConstVector(mask, length), "");
}

static void pad_phi(Unit *unit, Value phi, unsigned length) {
    Builder builder = unit->builder;
    Map padded_in = {0};
    position_before(builder, phi);
    Value wide = LLVMBuildPhi(builder, LLVMVectorType(scalar_type(LLVMTypeOf(phi)), length), "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        Block from = LLVMGetIncomingBlock(phi, i);
        position_before(builder, LLVMGetBasicBlockTerminator(from));
        if (!map_get(&padded_in, from))
            map_set(unit->arena, &padded_in, from, resize(builder, operand(phi, i), length));
        LLVMAddIncoming(wide, (Value[]){map_get(&padded_in, from)}, &from, 1);
    }
    position_after(builder, phi);
    /* InstCombine would fold the shuffles into the phi. */
    wide = build_intrinsic(builder, "llvm.arithmetic.fence", LLVMTypeOf(wide), &wide, 1);
    replace_instruction(phi, resize(builder, wide, member_count(LLVMTypeOf(phi))));
}

void pad_vector_phis(Unit *unit, Value function) {
    each_instruction (phi, function) {
        Type type = LLVMTypeOf(phi);
        if (!LLVMIsAPHINode(phi) || !is_vector(type) || !is_floating(type) ||
            member_count(type) > WIDEST)
            continue;
        unsigned length = 1;
        while (length < member_count(type))
            length *= 2;
        if (length > member_count(type))
            pad_phi(unit, phi, length);
    }
}
