/* The chain rule for one operand of one instruction: a tangent or an adjoint is multiplied by a partial.
 *
 * In those products zero times infinity is zero, whichever factor is the zero. The modes multiply along
 * a path in opposite orders, so they would disagree otherwise. A zero derivative is always guarded
 * against an infinite partial. The other guard is needed only if a derivative can become infinite.
 * It lets a tangent of NaN through where that may stand for a jump, which a zero does not undo. */
#include "plugin/generate/linear.h"

#include "activity/ruled.h"
#include "ir/bridge.h"
#include "plugin/generate/rule_calls.h"
#include "plugin/generate/untyped.h"
#include "rules/described.h"
#include "rules/operators.h"
#include "rules/scalar.h"

#include <llvm-c/DebugInfo.h>

bool passes_derivative_of(const Derivation *derivation, Value instruction, unsigned index) {
    return is_active(derivation->activity, operand(instruction, index)) &&
           passes_derivative(instruction, operation_of(derivation->program, instruction), index);
}

/* A tangent becomes infinite at a pole or an overflow too, and may vanish later, as in 1 / (1 + exp(x)).
 * In reverse that zero comes first, so with a finite result only a steep operation makes an infinite
 * adjoint. Nothing is known of a rule. */
static bool may_make_infinity(const Derivation *derivation, Value instruction) {
    if (calls_rule(derivation, instruction))
        return true;
    const ScalarRule *rule =
        is_active(derivation->activity, instruction) ? scalar_rule_for(instruction) : NULL;
    return rule && (is_reverse(derivation) ? scalar_rule_may_be_steep
                                           : scalar_rule_may_be_unbounded)(rule, instruction);
}

bool may_make_infinities(const Derivation *derivation) {
    vec_each (instruction, &derivation->program->instructions)
        if (may_make_infinity(derivation, *instruction))
            return true;
    return false;
}

bool may_use_jumps(const Derivation *derivation) {
    vec_each (call, &derivation->program->instructions) {
        int later = is_reverse(derivation) ? -1 : supplied_argument(*call, "later");
        if (later > 0 && calls_rule(derivation, *call) &&
            entries_read_later(derivation->activity, *call, (unsigned)later - 1))
            return true;
    }
    return false;
}

/* An instruction of the same block that computes the same, or null. */
static Value twin_of(Value instruction) {
    enum { MOST_USES = 32 };
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        if (LLVMIsAConstant(operand(instruction, i)))
            continue;
        unsigned seen = 0;
        each_use (use, operand(instruction, i)) {
            Value user = LLVMGetUser(use);
            if (user != instruction && block_of(user) == block_of(instruction) &&
                bridge_computes_the_same(user, instruction))
                return user;
            if (++seen == MOST_USES)
                break;
        }
        break;
    }
    return NULL;
}

/* The planner should see one value where the primal or another partial has computed it already. */
static Partial shared_partial(Derivation *derivation, Value instruction, unsigned index) {
    Builder builder = derivation->builder;
    Value end = LLVMGetBasicBlockTerminator(block_of(instruction));
    Value before = LLVMGetPreviousInstruction(end);
    position_after(builder, before);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
    Partial partial =
        scalar_rule_partial(scalar_rule_for(instruction), builder, instruction, index);
    for (Value fresh = LLVMGetNextInstruction(before), next = NULL; fresh != end; fresh = next) {
        next = LLVMGetNextInstruction(fresh);
        Value twin = twin_of(fresh);
        bool is_later = false;
        for (Value later = next; twin && later != end; later = LLVMGetNextInstruction(later))
            is_later |= later == twin;
        if (!twin || is_later)
            continue;
        partial.factor = partial.factor == fresh ? twin : partial.factor;
        partial.second_factor = partial.second_factor == fresh ? twin : partial.second_factor;
        partial.mask = partial.mask == fresh ? twin : partial.mask;
        replace_instruction(fresh, twin);
    }
    return partial;
}

static Value converted(const Derivation *derivation, Builder builder, Value derivative,
                       Value like) {
    return LLVMBuildFPCast(builder, derivative, derivative_type(derivation, LLVMTypeOf(like)), "");
}

static Value masked(Builder builder, Value mask, Value derivative) {
    return LLVMBuildSelect(builder, mask, derivative, LLVMConstNull(LLVMTypeOf(derivative)), "");
}

static Value apply_partial(Derivation *derivation, Builder builder, Partial partial,
                           Value derivative) {
    Value product = partial.absorbing
                        ? build_absorbing_scale(builder, derivative,
                                                build_splat(derivation, builder, partial.factor))
                        : build_times(derivation, builder, derivative, partial.factor);
    if (partial.second_factor)
        product = build_times(derivation, builder, product, partial.second_factor);
    if (derivation->has_jumps)
        product = LLVMBuildSelect(builder,
                                  LLVMBuildFCmp(builder, LLVMRealUNO, derivative, derivative, ""),
                                  derivative, product, "");
    return partial.mask ? masked(builder, partial.mask, product) : product;
}

static Value apply_move(Derivation *derivation, Builder builder, Value move, unsigned index,
                        Value derivative, Value like) {
    each_hook (hook, derivation->session, move) {
        Value moved = hook(derivation, builder, move, derivative, like != move);
        if (moved)
            return moved;
    }
    if (!LLVMIsASelectInst(move))
        return LLVMBuildBitCast(builder, derivative, derivative_type(derivation, LLVMTypeOf(like)),
                                "");
    Value zero = LLVMConstNull(LLVMTypeOf(derivative));
    return LLVMBuildSelect(builder, operand(move, 0), index == 1 ? derivative : zero,
                           index == 1 ? zero : derivative, "");
}

Value push_forward(Derivation *derivation, Value instruction, unsigned index, Value tangent) {
    Builder builder = derivation->builder;
    switch (operation_of(derivation->program, instruction)) {
    case OPERATION_ARITHMETIC:
        if (derivation->request->traces)
            return convert_dependencies(derivation, builder, tangent, LLVMTypeOf(instruction));
        return apply_partial(
            derivation, builder,
            scalar_rule_partial(scalar_rule_for(instruction), builder, instruction, index),
            converted(derivation, builder, tangent, instruction));
    case OPERATION_BITS:
        return apply_bits(derivation, builder, instruction, index, tangent, false);
    default:
        return apply_move(derivation, builder, instruction, index, tangent, instruction);
    }
}

bool moves_lanes(Value instruction) {
    return LLVMIsAInsertElementInst(instruction) || LLVMIsAExtractElementInst(instruction) ||
           LLVMIsAShuffleVectorInst(instruction);
}

static Value pull_back_lanes(Builder builder, Value move, unsigned index, Value adjoint) {
    Value zero = LLVMConstNull(LLVMTypeOf(operand(move, 0)));
    if (LLVMIsAShuffleVectorInst(move))
        return build_with_lane(builder, zero, 0, build_sum_of_lanes(builder, adjoint));
    if (LLVMIsAExtractElementInst(move))
        return LLVMBuildInsertElement(builder, zero, adjoint, operand(move, 1), "");
    return index ? LLVMBuildExtractElement(builder, adjoint, operand(move, 2), "")
                 : LLVMBuildInsertElement(builder, adjoint, LLVMGetAggregateElement(zero, 0),
                                          operand(move, 2), "");
}

/* Where an integer becomes a float, its adjoint learns its type. */
static Value pull_back_move(Derivation *derivation, Builder builder, Value move, unsigned index,
                            Value adjoint) {
    Value source = operand(move, index);
    if (moves_lanes(move))
        return pull_back_lanes(builder, move, index, adjoint);
    if (is_struct(LLVMTypeOf(adjoint)) && LLVMTypeOf(source) == LLVMTypeOf(move) &&
        !LLVMIsASelectInst(move))
        return adjoint;
    adjoint =
        apply_move(derivation, builder, move, index,
                   LLVMIsASelectInst(move) ? adjoint : adjoint_bits(builder, adjoint), source);
    return is_float(LLVMTypeOf(move)) && has_marked_adjoint(derivation, source)
               ? mark_as(derivation, builder, adjoint, LLVMTypeOf(move))
               : adjoint;
}

Value pull_back(Derivation *derivation, Builder builder, Value instruction, unsigned index,
                Value adjoint) {
    Value source = operand(instruction, index);
    switch (operation_of(derivation->program, instruction)) {
    case OPERATION_ARITHMETIC:
        adjoint = apply_partial(derivation, builder, shared_partial(derivation, instruction, index),
                                adjoint);
        return converted(derivation, builder, adjoint, source);
    case OPERATION_BITS:
        position_after(derivation->builder, instruction);
        return pull_back_bits(derivation, builder, instruction, index, adjoint);
    default:
        return pull_back_move(derivation, builder, instruction, index, adjoint);
    }
}
