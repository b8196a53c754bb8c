/* A loop over edges or neighbours adds to scattered places, or sums in order, and so LLVM leaves it scalar. But
 * most of its time goes into arithmetic that does not depend on those sums. So the loop is strip-mined and
 * distributed. For each strip, a first loop computes that slice in vectors, and leaves its results in buffers. The
 * old loop then reads them there, and does all else in its old order.
 *
 * Each strip has at least one whole vector, and its last vector moves back to end with it. So no lane ever
 * lies outside the strip. A copy of the loop runs if it is too short, or if its arrays overlap. */
#include "plugin/tune/tune.h"

#include "ir/diagnostics.h"
#include "ir/metadata.h"
#include "plugin/tune/scalar_loops.h"
#include "plugin/tune/slices.h"

enum { STRIP = 48 };

typedef struct {
    Slice slice;
    Value iterations, may_run;
    Values buffers; /* by result */
    Map total_of;   /* by phi: a vector of what a strip adds to it */
} Distribution;

static void build_preheader(Unit *unit, FunctionAnalyses *flow, Distribution *distribution) {
    Slice *slice = &distribution->slice;
    Block header = slice->loop.header;
    vec_each (phi, &slice->counters) {
        AddRec counter = counter_of(flow, *phi);
        map_set(unit->arena, &slice->vectoriser.start_of, *phi,
                scev_build(flow, counter.start, header));
        map_set(unit->arena, &slice->vectoriser.step_of, *phi,
                scev_build(flow, counter.step, header));
    }
    distribution->iterations = scev_build(flow, slice->loop.iterations, header);
    Value are_apart = build_proviso(unit->builder, &slice->proviso);
    position_before(unit->builder, LLVMGetBasicBlockTerminator(slice->loop.preheader));
    Value is_long = LLVMBuildICmp(unit->builder, LLVMIntSGE, distribution->iterations,
                                  constant_i64(unit->context, slice->vectoriser.lanes), "");
    distribution->may_run = LLVMBuildAnd(unit->builder, is_long, are_apart, "");
}

/* A truth value takes a byte. */
static Type element_type(Value result) {
    Type type = LLVMTypeOf(result);
    return is_integer(type) && LLVMGetIntTypeWidth(type) <= 64
               ? LLVMIntTypeInContext(context_of(result), LLVMGetIntTypeWidth(type) <= 8 ? 8 : 64)
               : type;
}

static Value element_address(Builder builder, Value buffer, Value index) {
    return LLVMBuildInBoundsGEP2(builder, LLVMGetElementType(LLVMGetAllocatedType(buffer)), buffer,
                                 &index, 1, "");
}

/* The first `repeated` lanes have been added already. */
static void add_up(Unit *unit, Distribution *distribution, Block before, Value repeated) {
    Builder builder = unit->builder;
    Slice *slice = &distribution->slice;
    Block body = LLVMGetInsertBlock(builder);
    Value numbers[MOST_LANES];
    for (unsigned lane = 0; lane < slice->vectoriser.lanes; lane++)
        numbers[lane] = constant_i64(unit->context, lane);
    Value is_new =
        LLVMBuildICmp(builder, LLVMIntSGE, LLVMConstVector(numbers, slice->vectoriser.lanes),
                      vector_of(&slice->vectoriser, repeated), "");
    for (const Addend *next = slice->addends.at, *end = next + slice->addends.count; next != end;) {
        Value phi = next->phi, sum = vector_of(&slice->vectoriser, next->value);
        for (next++; next != end && next->phi == phi; next++)
            sum = build_free_sum(builder, sum, vector_of(&slice->vectoriser, next->value));
        Value zero = LLVMConstNull(LLVMTypeOf(sum));
        LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(body));
        Value partial = LLVMBuildPhi(builder, LLVMTypeOf(sum), "");
        LLVMPositionBuilderAtEnd(builder, body);
        Value total =
            build_free_sum(builder, partial, LLVMBuildSelect(builder, is_new, sum, zero, ""));
        LLVMAddIncoming(partial, (Value[]){zero, total}, (Block[]){before, body}, 2);
        map_set(unit->arena, &distribution->total_of, phi, total);
    }
}

/* The loop that fills the buffers. It starts where the builder is, and returns the block after it. */
static Block build_vector_loop(Unit *unit, Distribution *distribution, Value done, Value size) {
    Builder builder = unit->builder;
    Slice *slice = &distribution->slice;
    unsigned lanes = slice->vectoriser.lanes;
    Value width = constant_i64(unit->context, lanes),
          last = LLVMBuildNSWSub(builder, size, width, "");
    Block before = LLVMGetInsertBlock(builder);
    Block body = LLVMInsertBasicBlockInContext(unit->context, slice->loop.header, "vectors");
    LLVMBuildBr(builder, body);
    LLVMPositionBuilderAtEnd(builder, body);
    Value next = LLVMBuildPhi(builder, LLVMTypeOf(size), "");
    Value first = build_intrinsic(builder, "llvm.smin", LLVMTypeOf(size), (Value[]){next, last}, 2);
    slice->vectoriser.first = LLVMBuildNSWAdd(builder, done, first, "");
    vec_each (result, &slice->results)
        vector_of(&slice->vectoriser, *result);
    add_up(unit, distribution, before, LLVMBuildNSWSub(builder, next, first, ""));
    vec_each (result, &slice->results) {
        Type element = element_type(*result);
        Value buffer = build_entry_alloca(builder, LLVMArrayType2(element, STRIP + lanes));
        LLVMSetAlignment(buffer, vector_bytes(function_of(*result)));
        vec_push(unit->arena, &distribution->buffers, buffer);
        Value vector = LLVMBuildZExtOrBitCast(builder, vector_of(&slice->vectoriser, *result),
                                              LLVMVectorType(element, lanes), "");
        LLVMSetAlignment(LLVMBuildStore(builder, vector, element_address(builder, buffer, first)),
                         1);
    }
    Value further = LLVMBuildNSWAdd(builder, next, width, "");
    LLVMAddIncoming(next, (Value[]){constant_i64(unit->context, 0), further},
                    (Block[]){before, body}, 2);
    Block after = LLVMInsertBasicBlockInContext(unit->context, slice->loop.header, "");
    keep_loop_small(LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSLT, further, size, ""),
                                    body, after));
    LLVMPositionBuilderAtEnd(builder, after);
    LLVMBuildBr(builder, slice->loop.header);
    return after;
}

static void read_results(Unit *unit, const Distribution *distribution, Value index) {
    Builder builder = unit->builder;
    for (unsigned i = 0; i < distribution->buffers.count; i++) {
        Value result = distribution->slice.results.at[i];
        position_after(builder, result);
        Value element =
            LLVMBuildLoad2(builder, element_type(result),
                           element_address(builder, distribution->buffers.at[i], index), "");
        LLVMReplaceAllUsesWith(result,
                               LLVMBuildTruncOrBitCast(builder, element, LLVMTypeOf(result), ""));
    }
}

static Value build_strip_size(Unit *unit, const Distribution *distribution, Value done) {
    Value left = LLVMBuildNSWSub(unit->builder, distribution->iterations, done, "");
    Value longest = constant_i64(unit->context, STRIP + distribution->slice.vectoriser.lanes);
    return LLVMBuildSelect(unit->builder,
                           LLVMBuildICmp(unit->builder, LLVMIntSLE, left, longest, ""), left,
                           constant_i64(unit->context, STRIP), "");
}

/* The header gets new phis, since LLVM-C cannot change the blocks of old ones. */
static void carry_between_strips(Unit *unit, const Distribution *distribution, Block before,
                                 Block strips, Block vectors, Block closing) {
    const CountedLoop *loop = &distribution->slice.loop;
    Builder builder = unit->builder;
    each_instruction_in (old, loop->header) {
        if (!LLVMIsAPHINode(old))
            return;
        Value next = incoming_from(old, closing);
        position_before(builder, LLVMGetFirstInstruction(strips));
        Value outer = LLVMBuildPhi(builder, LLVMTypeOf(old), "");
        LLVMAddIncoming(outer, (Value[]){incoming_from(old, before), next},
                        (Block[]){before, closing}, 2);
        Value total = map_get(&distribution->total_of, old);
        if (total) {
            position_before(builder, LLVMGetBasicBlockTerminator(vectors));
            outer = build_intrinsic(builder, "llvm.vector.reduce.fadd", LLVMTypeOf(old),
                                    (Value[]){outer, total}, 2);
            LLVMSetFastMathFlags(outer, LLVMFastMathAllowReassoc);
        }
        position_before(builder, old);
        Value inner = LLVMBuildPhi(builder, LLVMTypeOf(old), "");
        LLVMAddIncoming(inner, (Value[]){outer, next}, (Block[]){vectors, loop->latch}, 2);
        replace_instruction(old, inner);
    }
}

static void distribute(Unit *unit, Distribution *distribution) {
    Builder builder = unit->builder;
    const CountedLoop *loop = &distribution->slice.loop;
    Value zero = constant_i64(unit->context, 0);
    remark(unit, first_non_phi(loop->header),
           "computes the arithmetic of this loop in vectors, apart from its sums");
    bridge_add_fallback_loop(loop->header, distribution->may_run, keep_loop_small);
    Blocks ways = predecessors_of(unit->arena, loop->header);
    Block before = ways.at[ways.at[0] == loop->latch];

    Block strips = LLVMInsertBasicBlockInContext(unit->context, loop->header, "strips");
    LLVMPositionBuilderAtEnd(builder, strips);
    Value done = LLVMBuildPhi(builder, LLVMTypeOf(zero), "");
    Value size = build_strip_size(unit, distribution, done);
    Value done_next = LLVMBuildNSWAdd(builder, done, size, "");
    Block vectors = build_vector_loop(unit, distribution, done, size);

    Value branch = LLVMGetBasicBlockTerminator(loop->latch);
    Block closing = bridge_split_before(branch);
    LLVMSetSuccessor(LLVMGetBasicBlockTerminator(before), 0, strips);
    LLVMSetSuccessor(branch, LLVMGetSuccessor(branch, 0) != loop->header, strips);
    LLVMAddIncoming(done, (Value[]){zero, done_next}, (Block[]){before, closing}, 2);
    carry_between_strips(unit, distribution, before, strips, vectors, closing);

    position_before(builder, LLVMGetFirstInstruction(loop->header));
    Value index = LLVMBuildPhi(builder, LLVMTypeOf(zero), "");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(loop->latch));
    LLVMPositionBuilderAtEnd(builder, loop->latch);
    Value next = LLVMBuildNSWAdd(builder, index, constant_i64(unit->context, 1), "");
    LLVMAddIncoming(index, (Value[]){zero, next}, (Block[]){vectors, loop->latch}, 2);
    keep_loop_small(LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, next, size, ""),
                                    closing, loop->header));
    vec_each (addend, &distribution->slice.addends)
        replace_instruction(
            addend->addition,
            operand(addend->addition, operand(addend->addition, 0) == addend->value));
    read_results(unit, distribution, index);
}

void distribute_loops(Unit *unit, Value function) {
    FunctionAnalyses *flow = analyses_create(function);
    Blocks loops = innermost_loops(unit->arena, flow, function);
    Set scalar = find_scalar_loops(unit->arena, flow, function);
    VEC(Distribution *) chosen = {0};
    vec_each (header, &loops) {
        Distribution *distribution = arena_new(unit->arena, Distribution);
        if (find_slice(unit, flow, *header, set_has(&scalar, *header), &distribution->slice))
            vec_push(unit->arena, &chosen, distribution);
    }
    vec_each (distribution, &chosen)
        build_preheader(unit, flow, *distribution);
    analyses_dispose(flow);
    vec_each (distribution, &chosen)
        distribute(unit, *distribution);
    if (chosen.count)
        run_passes(function, "early-cse,adce");
}
