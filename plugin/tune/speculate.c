/* The guard that keeps zero times infinity at zero costs scalar code more than the product does.
 * Without it such a product is NaN, and so is all that is computed from it. So a block runs without
 * guards and tests its results once; only on a NaN does it compute them again with guards.
 *
 * Nothing may act on a result before that test. A block is therefore cut into *stages*: what stores
 * or compares a result waits for the next stage, with all that must come after it. */
#include "plugin/tune/tune.h"

#include "ir/metadata.h"
#include "ir/program.h"
#include "plugin/tune/scalar_loops.h"
#include "plugin/tune/speculate.h"
#include "rules/operators.h"
#include "rules/symbol.h"

#include <llvm-c/DebugInfo.h>

enum { FEWEST_GUARDS = 3, LONGEST_BLOCK = 3000, MOST_STAGES = 8, MANY_GUARDS = 24 };

typedef struct {
    Values instructions;
    Values doubtful;         /* the guarded products, and what is computed from them */
    unsigned guards, weight; /* of those products */
} Stage;

typedef struct {
    Unit *unit;
    Stage stages[MOST_STAGES + 1]; /* the last takes all the rest, and keeps its guards */
    Map stage_of;
    Set is_doubtful;
    Values accesses;
    unsigned floor; /* the stage of the last instruction that nothing may pass */
    bool pays;
} Schedule;

/* In a loop, a scalar guard lengthens the chain from one iteration to the next, which a test does not. */
static unsigned weight_of(Value instruction, bool is_in_loop) {
    if (!is_guarded_product(instruction))
        return 0;
    return is_in_loop && !is_vector(LLVMTypeOf(instruction)) ? FEWEST_GUARDS : 1;
}

static bool sums_lanes(Value instruction) {
    return calls_function(instruction, "llvm.vector.reduce.fadd");
}

bool passes_nan(Value instruction) {
    switch (opcode_of(instruction)) {
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFNeg:
    case LLVMFPExt:
    case LLVMFPTrunc:
    case LLVMSelect:
    case LLVMExtractElement:
    case LLVMInsertElement:
    case LLVMShuffleVector:
        break;
    default:
        if (!sums_lanes(instruction))
            return is_product(instruction);
    }
    return !LLVMCanValueUseFastMathFlags(instruction) ||
           !(LLVMGetFastMathFlags(instruction) & LLVMFastMathNoNaNs);
}

bool honours_nans(Value function) {
    return strcmp(mark_of(function, "no-nans-fp-math"), "true") != 0;
}

static bool is_access(Value instruction) {
    return is_load_or_store(instruction) && is_plain_access(instruction);
}

static unsigned stage_of(const Schedule *schedule, Value value) {
    return (unsigned)map_get_number(&schedule->stage_of, value);
}

static unsigned earliest_stage(Schedule *schedule, FunctionAnalyses *flow, Value instruction) {
    unsigned stage = schedule->floor;
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        Value input = operand(instruction, i);
        bool waits = set_has(&schedule->is_doubtful, input) && !passes_nan(instruction);
        stage = later_of(stage, stage_of(schedule, input) + waits);
    }
    if (!is_access(instruction))
        return stage;
    vec_each_reversed (earlier, &schedule->accesses)
        if (stage_of(schedule, *earlier) > stage &&
            (LLVMIsAStoreInst(*earlier) || LLVMIsAStoreInst(instruction)) &&
            bridge_may_overlap(flow, *earlier, instruction))
            stage = stage_of(schedule, *earlier);
    vec_push(schedule->unit->arena, &schedule->accesses, instruction);
    return stage;
}

static void assign_stages(Schedule *schedule, FunctionAnalyses *flow, Block block) {
    Arena *arena = schedule->unit->arena;
    unsigned latest = 0;
    bool is_in_loop =
        bridge_loop_header(flow, block) && !is_kept_small(LLVMGetBasicBlockTerminator(block));
    each_instruction_in (instruction, block) {
        if (LLVMIsAPHINode(instruction) || is_static_alloca(instruction) ||
            LLVMIsATerminatorInst(instruction))
            continue;
        unsigned index = earliest_stage(schedule, flow, instruction);
        if (!is_access(instruction) && bridge_has_effects(instruction))
            index = schedule->floor = later_of(index, latest);
        index = index < MOST_STAGES ? index : MOST_STAGES;
        latest = later_of(latest, index);
        Stage *stage = &schedule->stages[index];
        map_set_number(arena, &schedule->stage_of, instruction, index);
        vec_push(arena, &stage->instructions, instruction);
        bool is_doubtful = is_guarded_product(instruction);
        for (unsigned i = 0; i < operand_count(instruction); i++)
            is_doubtful |= set_has(&schedule->is_doubtful, operand(instruction, i)) &&
                           stage_of(schedule, operand(instruction, i)) == index;
        if (index == MOST_STAGES || !is_doubtful)
            continue;
        set_add(arena, &schedule->is_doubtful, instruction);
        vec_push(arena, &stage->doubtful, instruction);
        stage->guards += is_guarded_product(instruction);
        stage->weight += weight_of(instruction, is_in_loop);
        schedule->pays |= stage->weight >= FEWEST_GUARDS;
    }
}

static bool is_nan_if_operand_is(Value instruction) {
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) ||
           opcode_of(instruction) == LLVMFNeg || is_guarded_product(instruction) ||
           sums_lanes(instruction);
}

static bool is_used_only_by(const Set *users, Value value) {
    each_use (use, value)
        if (!set_has(users, LLVMGetUser(use)))
            return false;
    return true;
}

static bool stands_for_several(const Map *copy_of, const Set *witnessed, Value value) {
    unsigned sources = 0;
    for (unsigned i = 0; i < operand_count(value); i++)
        sources += map_get(copy_of, operand(value, i)) && !set_has(witnessed, operand(value, i));
    return (sources > 1 || sums_lanes(value)) && is_nan_if_operand_is(value);
}

/* Few values of which one is NaN if the NaN of a guarded product leaves the stage. That of a
 * *witnessed* value always reaches one of them; that of a *contained* one does so, or vanishes. */
static Values choose_witnesses(Arena *arena, const Stage *stage, const Map *copy_of) {
    Values witnesses = {0};
    Set witnessed = {0}, contained = {0};
    vec_each_reversed (entry, &stage->doubtful) {
        Value value = *entry;
        if (!set_has(&witnessed, value) && !is_used_only_by(&contained, value)) {
            if (!is_guarded_product(value) && !stands_for_several(copy_of, &witnessed, value))
                continue;
            vec_push(arena, &witnesses, value);
            set_add(arena, &witnessed, value);
        }
        set_add(arena, &contained, value);
        /* LLVM may fold `x + y - x` into `y`, whatever `x` is. */
        bool may_cancel = LLVMCanValueUseFastMathFlags(value) && !sums_lanes(value) &&
                          LLVMGetFastMathFlags(value) & LLVMFastMathAllowReassoc;
        if (set_has(&witnessed, value) && is_nan_if_operand_is(value) && !may_cancel)
            for (unsigned i = 0; i < operand_count(value); i++)
                set_add(arena, &witnessed, operand(value, i));
    }
    return witnesses;
}

static bool take_alike(Values *values, unsigned first, Value *alike) {
    for (unsigned i = first + 1; i < values->count; i++)
        if (LLVMTypeOf(values->at[i]) == LLVMTypeOf(values->at[first])) {
            *alike = values->at[i];
            memmove((void *)&values->at[i], (void *)&values->at[i + 1],
                    (--values->count - i) * sizeof(Value));
            return true;
        }
    return false;
}

/* A tree of sums is cheaper than comparisons. Infinities that cancel only cost time. */
Value build_any_nan(Unit *unit, Values values) {
    Builder builder = unit->builder;
    Value any = LLVMConstNull(LLVMInt1TypeInContext(unit->context));
    for (unsigned first = 0; first < values.count; first++) {
        Value value = values.at[first], other = value;
        if (take_alike(&values, first, &other) && first + 1 < values.count) {
            vec_push(unit->arena, &values, LLVMBuildFAdd(builder, value, other, ""));
            continue;
        }
        Value is_nan = LLVMBuildFCmp(builder, LLVMRealUNO, value, other, "");
        any = LLVMBuildOr(builder, build_any(builder, is_nan), any, "");
    }
    return any;
}

static void merge_result(Unit *unit, Value result, const Map *copy_of, Block rest) {
    Values users = {0};
    each_use (use, result)
        if (!map_get(copy_of, LLVMGetUser(use)))
            vec_push(unit->arena, &users, LLVMGetUser(use));
    if (!users.count)
        return;
    position_before(unit->builder, LLVMGetFirstInstruction(rest));
    Value merged = LLVMBuildPhi(unit->builder, LLVMTypeOf(result), "");
    Value ways[] = {result, map_get(copy_of, result)};
    LLVMAddIncoming(merged, ways, (Block[]){block_of(ways[0]), block_of(ways[1])}, 2);
    vec_each (user, &users)
        replace_operand(*user, result, merged);
}

/* The stage's loads that nothing in it overwrites, and its simple arithmetic on them. */
static Set find_repeatable(Arena *arena, const Stage *stage) {
    Set repeatable = {0};
    bool is_written = false;
    vec_each_reversed (entry, &stage->instructions) {
        Value instruction = *entry;
        bool is_load = LLVMIsALoadInst(instruction) && is_access(instruction);
        is_written |= !is_load && bridge_has_effects(instruction);
        if (is_floating(LLVMTypeOf(instruction)) &&
            (is_load ? !is_written
                     : passes_nan(instruction) || calls_function(instruction, "llvm.fmuladd")))
            set_add(arena, &repeatable, instruction);
    }
    vec_each (value, &stage->doubtful)
        set_remove(arena, &repeatable, *value);
    return repeatable;
}

/* The guarded copy of a long stage loads and computes its factors again. They would otherwise all stay alive until the
 * test, and be spilled on the usual path. A load is volatile, so that LLVM does not merge the two. */
static void repeat_factors(Unit *unit, const Stage *stage, Block careful) {
    Set repeatable = find_repeatable(unit->arena, stage);
    Values copies = {0};
    Map copy_of = {0};
    each_instruction_in (instruction, careful)
        vec_push(unit->arena, &copies, instruction);
    LLVMPositionBuilderBefore(unit->builder, LLVMGetFirstInstruction(careful));
    vec_each (instruction, &stage->instructions)
        if (set_has(&repeatable, *instruction))
            build_copy(unit->arena, unit->builder, *instruction, &copy_of);
    vec_each (copy, &copies)
        for (unsigned i = 0; i < operand_count(*copy); i++)
            LLVMSetOperand(*copy, i, copy_or_original(&copy_of, operand(*copy, i)));
    vec_each_reversed (instruction, &stage->instructions) {
        Value copy = map_get(&copy_of, *instruction);
        if (copy && !LLVMGetFirstUse(copy))
            LLVMInstructionEraseFromParent(copy);
        else if (copy && LLVMIsALoadInst(copy))
            LLVMSetVolatile(copy, true);
    }
}

static void speculate_stage(Unit *unit, const Stage *stage) {
    Builder builder = unit->builder;
    Value last = vec_last(&stage->instructions);
    Block usual = block_of(last), rest = bridge_split_before(LLVMGetNextInstruction(last));
    Block careful = LLVMAppendBasicBlockInContext(unit->context, function_of(last), "guarded");
    Map copy_of = {0};
    LLVMPositionBuilderAtEnd(builder, careful);
    vec_each (instruction, &stage->doubtful) {
        LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(*instruction));
        build_copy(unit->arena, builder, *instruction, &copy_of);
    }
    LLVMBuildBr(builder, rest);

    vec_each (value, &stage->doubtful)
        merge_result(unit, *value, &copy_of, rest);
    if (stage->guards >= MANY_GUARDS)
        repeat_factors(unit, stage, careful);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(usual));
    LLVMPositionBuilderAtEnd(builder, usual);
    Value is_spoilt = build_any_nan(unit, choose_witnesses(unit->arena, stage, &copy_of));
    weigh_branch(LLVMBuildCondBr(builder, is_spoilt, careful, rest), 1, USUAL_WEIGHT);
    vec_each (value, &stage->doubtful)
        if (is_guarded_product(*value))
            drop_guard(builder, *value);
}

static void carry_out(const Schedule *schedule, Block block) {
    Value end = LLVMGetBasicBlockTerminator(block);
    for (unsigned index = 0; index <= MOST_STAGES; index++)
        vec_each (instruction, &schedule->stages[index].instructions)
            bridge_move_before(*instruction, end);
    for (unsigned index = 0; index < MOST_STAGES; index++)
        if (schedule->stages[index].weight >= FEWEST_GUARDS)
            speculate_stage(schedule->unit, &schedule->stages[index]);
}

void speculate_products(Unit *unit, Value function) {
    Blocks blocks = {0};
    each_block (block, function) {
        unsigned length = 0, guards = 0;
        each_instruction_in (instruction, block) {
            length++;
            guards += is_guarded_product(instruction);
        }
        if (guards && length <= LONGEST_BLOCK)
            vec_push(unit->arena, &blocks, block);
    }
    if (!blocks.count || !honours_nans(function))
        return;
    FunctionAnalyses *flow = analyses_create(function);
    Set scalar = find_scalar_loops(unit->arena, flow, function);
    Schedule *schedules = arena_array(unit->arena, Schedule, blocks.count);
    for (unsigned i = 0; i < blocks.count; i++) {
        Block header = bridge_loop_header(flow, blocks.at[i]);
        schedules[i].unit = unit;
        if (!header || set_has(&scalar, header))
            assign_stages(&schedules[i], flow, blocks.at[i]);
    }
    analyses_dispose(flow);
    for (unsigned i = 0; i < blocks.count; i++)
        if (schedules[i].pays)
            carry_out(&schedules[i], blocks.at[i]);
}
