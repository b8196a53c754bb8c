/* Turns the root into a step: the back edge of each time loop returns, and the next call goes on at
 * the loop's header. What is alive there waits in the frame, and is fetched where it is used: fetching it
 * at each header would make the step grow with its loops times its values. */
#include "plugin/budget/steps.h"

#include "ir/bridge.h"
#include "plugin/budget/frame.h"

#include <llvm-c/DebugInfo.h>

enum { FINISHED = 0, START = 1, FIRST_LOOP = 2 };
/* One step runs several iterations of a loop whose body is too short to pay for a step. */
enum { USUAL_STRIP = 64, LONGEST_STRIP = 256, BUDGET_FOR_AN_ITERATION = 4096 };

typedef struct {
    Copy *copy;
    Arena *arena;
    Builder builder;
    Context context;
    const Program *program;
    const Routine *routine;
    Frame layout;
    Value step, frame; /* the function, and its parameter */
} Cutter;

static Value member_address(const Cutter *cutter, Value frame, unsigned member) {
    Value address = LLVMBuildStructGEP2(cutter->builder, cutter->layout.type, frame, member, "");
    return cutter->layout.pointees.at[member]
               ? LLVMBuildLoad2(cutter->builder, LLVMTypeOf(address), address, "")
               : address;
}

static Value load_member(const Cutter *cutter, Value frame, unsigned member) {
    Type pointee = cutter->layout.pointees.at[member];
    return LLVMBuildLoad2(cutter->builder,
                          pointee ? pointee : member_type(cutter->layout.type, member),
                          member_address(cutter, frame, member), "");
}

static void store_member(const Cutter *cutter, Value frame, unsigned member, Value value) {
    LLVMBuildStore(cutter->builder, value, member_address(cutter, frame, member));
}

static Value place_number(const Cutter *cutter, unsigned place) {
    return LLVMConstInt(LLVMInt32TypeInContext(cutter->context), place, false);
}

/* The step */

/* Gives each use of a value a placeholder right before it, and returns those. */
static Values split_uses(Unit *unit, Value value) {
    Values users = users_of(unit->arena, value), placeholders = {0};
    Map for_phis = {0}; /* a phi must take one value from each block */
    vec_each (user, &users)
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(*user); i++) {
            if (operand(*user, i) != value)
                continue;
            Block from = LLVMIsAPHINode(*user) ? block_of_use(*user, i) : NULL;
            Value own = from ? map_get(&for_phis, from) : NULL;
            position_before(unit->builder, from ? LLVMGetBasicBlockTerminator(from) : *user);
            if (!own)
                vec_push(unit->arena, &placeholders,
                         own = LLVMBuildFreeze(unit->builder, value, ""));
            if (from)
                map_set(unit->arena, &for_phis, from, own);
            LLVMSetOperand(*user, i, own);
        }
    return placeholders;
}

static void fetch_at_uses(Cutter *cutter, const Live *live) {
    Values uses = split_uses(cutter->copy->unit, live->value);
    vec_each (use, &uses) {
        position_before(cutter->builder, *use);
        replace_instruction(*use, load_member(cutter, cutter->frame, live->member));
    }
}

static void keep_in_frame(Cutter *cutter, const Live *live) {
    position_after(cutter->builder, live->value);
    store_member(cutter, cutter->frame, live->member, live->value);
}

static Block append_block(Cutter *cutter) {
    Block block = LLVMAppendBasicBlockInContext(cutter->context, cutter->step, "");
    LLVMPositionBuilderAtEnd(cutter->builder, block);
    return block;
}

static void stop_at(Cutter *cutter, unsigned place) {
    store_member(cutter, cutter->frame, PLACE_MEMBER, place_number(cutter, place));
    LLVMBuildRet(cutter->builder, place_number(cutter, place));
}

/* A phi with the same values but that from `latch`. */
static Value without_latch(Cutter *cutter, Value phi, Block latch) {
    position_before(cutter->builder, phi);
    Value rest = LLVMBuildPhi(cutter->builder, LLVMTypeOf(phi), "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (LLVMGetIncomingBlock(phi, i) != latch)
            LLVMAddIncoming(rest, (Value[]){LLVMGetIncomingValue(phi, i)},
                            (Block[]){LLVMGetIncomingBlock(phi, i)}, 1);
    replace_instruction(phi, rest);
    return rest;
}

static bool has_short_body(const Cutter *cutter, const Loop *loop) {
    for (unsigned step = loop->first_step; step <= loop->last_step; step++)
        if (is_heavy_call(cutter->program, cutter->routine->instructions.at[step]))
            return false;
    return loop->is_innermost && LLVMIsABranchInst(LLVMGetBasicBlockTerminator(loop->latch->block));
}

/* Adds a back edge that is taken within a strip. One branch decides, so that the strip can be
 * counted. Returns the block with the old back edge. */
static Block add_strip(Cutter *cutter, const Cut *cut, Block resume, int64_t length) {
    Builder builder = cutter->builder;
    Block header = cut->loop->header->block, latch = cut->loop->latch->block;
    Value branch = LLVMGetBasicBlockTerminator(latch);
    Block tail = bridge_split_before(branch);
    position_before(builder, LLVMGetFirstInstruction(header));
    Value count = LLVMBuildPhi(builder, LLVMInt64TypeInContext(cutter->context), "");
    Value jump = LLVMGetBasicBlockTerminator(latch), zero = constant_i64(cutter->context, 0);
    position_before(builder, jump);
    Value next = LLVMBuildNSWAdd(builder, count, constant_i64(cutter->context, 1), "");
    bool stays_if_true = LLVMGetSuccessor(branch, 0) == header;
    Value test = LLVMBuildICmp(builder, stays_if_true ? LLVMIntNE : LLVMIntEQ, next,
                               constant_i64(cutter->context, length), "");
    if (LLVMIsConditional(branch))
        test = LLVMBuildBinOp(builder, stays_if_true ? LLVMAnd : LLVMOr, test,
                              LLVMGetCondition(branch), "");
    LLVMBuildCondBr(builder, test, stays_if_true ? header : tail, stays_if_true ? tail : header);
    LLVMInstructionEraseFromParent(jump);
    LLVMAddIncoming(count, (Value[]){zero, zero, next},
                    (Block[]){cut->loop->preheader->block, resume, latch}, 3);
    vec_each (phi, &cut->phis)
        add_incoming(*phi, incoming_from(*phi, tail), latch);
    return tail;
}

/* Returns the block that goes on where the back edge stopped. */
static Block cut_loop(Cutter *cutter, const Cut *cut, unsigned place, int64_t strip) {
    Block header = cut->loop->header->block, resume = append_block(cutter);
    Block latch = strip > 1 ? add_strip(cutter, cut, resume, strip) : cut->loop->latch->block;
    Value branch = LLVMGetBasicBlockTerminator(latch);
    position_before(cutter->builder, branch);
    Block stop = append_block(cutter);
    for (unsigned i = 0; i < cut->phis.count; i++)
        store_member(cutter, cutter->frame, cut->first_member + i,
                     incoming_from(cut->phis.at[i], latch));
    stop_at(cutter, place);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
        if (LLVMGetSuccessor(branch, i) == header)
            LLVMSetSuccessor(branch, i, stop);

    LLVMPositionBuilderAtEnd(cutter->builder, resume);
    Value jump = LLVMBuildBr(cutter->builder, header);
    for (unsigned i = 0; i < cut->phis.count; i++) {
        Value phi = without_latch(cutter, cut->phis.at[i], latch);
        position_before(cutter->builder, jump);
        add_incoming(phi, load_member(cutter, cutter->frame, cut->first_member + i), resume);
    }
    return resume;
}

static int64_t strip_for(const Cutter *cutter, const Loop *loop) {
    const Request *request = cutter->copy->request;
    if (!has_short_body(cutter, loop))
        return 1;
    if (has_flag(cutter->copy->session, "rerun-all"))
        return 2;
    int64_t bytes = 0;
    if (!constant_integer(operand(request->call, request->budget), &bytes) || bytes < 0)
        return USUAL_STRIP;
    int64_t length = bytes / BUDGET_FOR_AN_ITERATION;
    return length < LONGEST_STRIP ? length : LONGEST_STRIP;
}

static void finish_at_exit(Cutter *cutter) {
    Value exit = LLVMGetBasicBlockTerminator(cutter->routine->exit->block);
    position_before(cutter->builder, exit);
    if (cutter->layout.result_member)
        store_member(cutter, cutter->frame, cutter->layout.result_member, operand(exit, 0));
    stop_at(cutter, FINISHED);
    LLVMInstructionEraseFromParent(exit);
}

/* Returns the switch that goes to where the last step stopped, so far only to the start. */
static Value build_dispatch(Cutter *cutter) {
    Builder builder = cutter->builder;
    Block first = cutter->routine->blocks.at[0]->block, entry = open_block(builder, cutter->step);
    LLVMMoveBasicBlockBefore(entry, first);
    Value place = load_member(cutter, cutter->frame, PLACE_MEMBER);
    return LLVMBuildSwitch(builder, place, first, cutter->layout.cuts.count);
}

static void build_step(Cutter *cutter) {
    int64_t *strips = arena_array(cutter->arena, int64_t, cutter->layout.cuts.count);
    for (unsigned i = 0; i < cutter->layout.cuts.count; i++)
        strips[i] = strip_for(cutter, cutter->layout.cuts.at[i].loop);
    bridge_move_body(cutter->routine->function, cutter->step);
    Value choice = build_dispatch(cutter);
    vec_each (live, &cutter->layout.lives) {
        fetch_at_uses(cutter, *live);
        if (!(*live)->comes_from_root)
            keep_in_frame(cutter, *live);
    }
    finish_at_exit(cutter);
    for (unsigned i = 0; i < cutter->layout.cuts.count; i++)
        LLVMAddCase(choice, place_number(cutter, FIRST_LOOP + i),
                    cut_loop(cutter, &cutter->layout.cuts.at[i], FIRST_LOOP + i, strips[i]));
}

/* The functions around it */

static Value add_function(Cutter *cutter, Type result) {
    Type pointer = pointer_type(cutter->context);
    Value function = function_like(cutter->copy->root, result, &(Types){&pointer, 1, 1});
    vec_push(cutter->arena, &cutter->copy->functions, function);
    return function;
}

static Value build_run(Cutter *cutter) {
    Builder builder = cutter->builder;
    Value run = add_function(cutter, LLVMVoidTypeInContext(cutter->context));
    add_mark(run, RUNS_STEPS, "");
    Block entry = open_block(builder, run), loop = open_block(builder, run);
    Value place = build_call(builder, cutter->step, (Value[]){LLVMGetParam(run, 0)}, 1);
    Value goes_on = LLVMBuildIsNotNull(builder, place, "");
    Block exit = open_block(builder, run);
    LLVMBuildRetVoid(builder);
    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMBuildCondBr(builder, goes_on, loop, exit);
    LLVMPositionBuilderAtEnd(builder, entry);
    LLVMBuildBr(builder, loop);
    return run;
}

static void build_root(Cutter *cutter, Value run) {
    Builder builder = cutter->builder;
    open_block(builder, cutter->copy->root);
    Value frame = LLVMBuildAlloca(builder, cutter->layout.type, "frame");
    for (unsigned i = 0; i < cutter->layout.pointees.count; i++)
        if (cutter->layout.pointees.at[i])
            LLVMBuildStore(builder, LLVMBuildAlloca(builder, cutter->layout.pointees.at[i], ""),
                           LLVMBuildStructGEP2(builder, cutter->layout.type, frame, i, ""));
    store_member(cutter, frame, PLACE_MEMBER, place_number(cutter, START));
    vec_each (live, &cutter->layout.lives) {
        if (!(*live)->comes_from_root)
            continue;
        Value value = (*live)->value;
        if (LLVMIsAAllocaInst(value)) {
            LLVMInstructionRemoveFromParent(value);
            LLVMInstructionSetDebugLoc(value, NULL);
            LLVMInsertIntoBuilderWithName(builder, value, "");
        }
        store_member(cutter, frame, (*live)->member, value);
    }
    build_call(builder, run, &frame, 1);
    if (cutter->layout.result_member)
        LLVMBuildRet(builder, load_member(cutter, frame, cutter->layout.result_member));
    else
        LLVMBuildRetVoid(builder);
}

static bool is_member_address(Value value) {
    for (unsigned i = 1; LLVMIsAGetElementPtrInst(value) && i < operand_count(value); i++)
        if (!LLVMIsAConstant(operand(value, i)))
            return false;
    return LLVMIsAGetElementPtrInst(value);
}

static void recompute_at_uses(Unit *unit, Value value) {
    Values uses = split_uses(unit, value);
    vec_each (use, &uses) {
        position_before(unit->builder, *use);
        replace_instruction(*use, build_copy(unit->arena, unit->builder, value, &(Map){0}));
    }
    LLVMInstructionEraseFromParent(value);
}

/* The members of a handle would make up most of the frame. Returns whether there were any. */
static bool recompute_addresses(Unit *unit, const Frame *frame) {
    bool changed = false;
    vec_each (live, &frame->lives)
        if (is_member_address((*live)->value)) {
            recompute_at_uses(unit, (*live)->value);
            changed = true;
        }
    return changed;
}

void gather_time_loops(Copy *copy) {
    Unit *unit = copy->unit;
    inline_time_loops(copy, !would_be_refused(copy));
    do {
        /* Stores on both sides of a branch become one, whose range is known before its loop. */
        run_passes(copy->root, "sroa,adce,simplifycfg<sink-common-insts>");
        normalise(unit, copy->root);
    } while (move_arrays_to_heap(copy));
    Frame frame;
    do
        frame = lay_out_frame(program_build(unit, unit->arena, copy->root, is_private), NULL);
    while (recompute_addresses(unit, &frame));
}

void cut_into_steps(Copy *copy, const TypeFacts *types) {
    Unit *unit = copy->unit;
    Cutter cutter = {.copy = copy,
                     .arena = unit->arena,
                     .builder = unit->builder,
                     .context = unit->context,
                     .program = types->program,
                     .routine = program_root(types->program),
                     .layout = lay_out_frame(types->program, types)};
    cutter.step = add_function(&cutter, LLVMInt32TypeInContext(unit->context));
    cutter.frame = LLVMGetParam(cutter.step, 0);
    add_attribute(cutter.step, 1, "noalias");
    build_step(&cutter);
    build_root(&cutter, build_run(&cutter));
    run_passes(cutter.step, "early-cse<memssa>,loop-mssa(licm),early-cse<memssa>,adce");
    normalise(unit, cutter.step);
}
