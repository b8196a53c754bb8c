/* Turns the root into a step: the back edge of each time loop returns, and the next call goes on at
 * the loop's header. What is alive there waits in the frame. */
#include "plugin/prepare/budget/steps.h"

#include "ir/bridge.h"

#include <llvm-c/DebugInfo.h>

enum { FINISHED = 0, START = 1, FIRST_LOOP = 2 };
/* One step runs several iterations of a loop whose body is too short to pay for a step. */
enum { USUAL_STRIP = 64, LONGEST_STRIP = 256, BUDGET_FOR_AN_ITERATION = 4096 };

/* A member of the frame, and a variable that stands for it within one step. */
typedef struct {
    Value value;
    unsigned member;
    Value variable;
} Live;

typedef struct {
    const Loop *loop;
    VEC(Live *) alive;
    Values phis;
    unsigned first_member; /* for its phis */
} Cut;

typedef struct {
    Copy *copy;
    Arena *arena;
    Builder builder;
    Context context;
    const Program *program;
    const Routine *routine;
    VEC(Cut) cuts;
    VEC(Live *) lives;
    Map live_of;
    Types members; /* where to go on, the parameters, the locals, the result, and what is alive */
    unsigned result_member;
    Type frame_type;
    Value step, frame;
} Cutter;

static unsigned add_member(Cutter *cutter, Type type) {
    vec_push(cutter->arena, &cutter->members, type);
    return cutter->members.count - 1;
}

static Value member_address(const Cutter *cutter, Value frame, unsigned member) {
    return LLVMBuildStructGEP2(cutter->builder, cutter->frame_type, frame, member, "");
}

static Value load_member(const Cutter *cutter, Value frame, unsigned member) {
    return LLVMBuildLoad2(cutter->builder, cutter->members.at[member],
                          member_address(cutter, frame, member), "");
}

static void store_member(const Cutter *cutter, Value frame, unsigned member, Value value) {
    LLVMBuildStore(cutter->builder, value, member_address(cutter, frame, member));
}

static Value place_number(const Cutter *cutter, unsigned place) {
    return LLVMConstInt(LLVMInt32TypeInContext(cutter->context), place, false);
}

/* What is alive */

static Block block_of_use(Value user, unsigned index) {
    return LLVMIsAPHINode(user) ? LLVMGetIncomingBlock(user, index) : block_of(user);
}

/* The last block that uses a value, in the routine's order. One that aborts comes after all. */
static unsigned last_use(const Cutter *cutter, Value value) {
    unsigned last = 0;
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++) {
            const BlockInfo *info =
                operand(user, i) == value ? info_of(cutter->program, block_of_use(user, i)) : NULL;
            unsigned index = !info ? 0 : info->returns ? info->index : UINT32_MAX;
            last = index > last ? index : last;
        }
    }
    return last;
}

static Live *make_live(Cutter *cutter, Value value) {
    Live *live = map_get(&cutter->live_of, value);
    if (live)
        return live;
    live = arena_new(cutter->arena, Live);
    *live = (Live){.value = value, .member = add_member(cutter, LLVMTypeOf(value))};
    map_set(cutter->arena, &cutter->live_of, value, live);
    vec_push(cutter->arena, &cutter->lives, live);
    return live;
}

static void find_cuts_crossed(Cutter *cutter, Value value, const BlockInfo *definition) {
    unsigned last = last_use(cutter, value);
    vec_each (cut, &cutter->cuts) {
        const BlockInfo *header = cut->loop->header;
        if (definition != header && dominates(definition, header) && last >= header->index)
            vec_push(cutter->arena, &cut->alive, make_live(cutter, value));
    }
}

/* The parameters and the locals come from the root, whether or not they cross a cut. */
static void lay_out_frame(Cutter *cutter) {
    const Routine *routine = cutter->routine;
    add_member(cutter, LLVMInt32TypeInContext(cutter->context));
    for (unsigned i = 0; i < LLVMCountParams(routine->function); i++) {
        make_live(cutter, LLVMGetParam(routine->function, i));
        find_cuts_crossed(cutter, LLVMGetParam(routine->function, i), routine->blocks.at[0]);
    }
    vec_each (value, &routine->instructions) {
        if (is_static_alloca(*value))
            make_live(cutter, *value);
        find_cuts_crossed(cutter, *value, info_of(cutter->program, block_of(*value)));
    }
    vec_each (cut, &cutter->cuts) {
        cut->first_member = cutter->members.count;
        each_instruction_in (phi, cut->loop->header->block)
            if (LLVMIsAPHINode(phi)) {
                vec_push(cutter->arena, &cut->phis, phi);
                add_member(cutter, LLVMTypeOf(phi));
            }
    }
    if (returned_value(routine))
        cutter->result_member = add_member(cutter, result_type(routine->function));
    cutter->frame_type =
        LLVMStructTypeInContext(cutter->context, cutter->members.at, cutter->members.count, false);
}

/* The step */

static bool comes_from_root(const Live *live) {
    return LLVMIsAArgument(live->value) || LLVMIsAAllocaInst(live->value);
}

static void use_variable(Cutter *cutter, const Live *live) {
    Values users = {0};
    each_use (use, live->value)
        add_once(cutter->arena, &users, LLVMGetUser(use));
    Map loaded_in = {0}; /* a phi must take one value from each block */
    vec_each (user, &users)
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(*user); i++) {
            if (operand(*user, i) != live->value)
                continue;
            Block block = block_of_use(*user, i);
            bool is_phi = LLVMIsAPHINode(*user);
            position_before(cutter->builder, is_phi ? LLVMGetBasicBlockTerminator(block) : *user);
            Value load = is_phi ? map_get(&loaded_in, block) : NULL;
            if (!load)
                load = LLVMBuildLoad2(cutter->builder, LLVMTypeOf(live->value), live->variable, "");
            if (is_phi)
                map_set(cutter->arena, &loaded_in, block, load);
            LLVMSetOperand(*user, i, load);
        }
}

static void keep_in_frame(Cutter *cutter, const Live *live) {
    position_after(cutter->builder, live->value);
    LLVMBuildStore(cutter->builder, live->value, live->variable);
    store_member(cutter, cutter->frame, live->member, live->value);
}

static void fetch_from_frame(Cutter *cutter, const Live *live) {
    LLVMBuildStore(cutter->builder, load_member(cutter, cutter->frame, live->member),
                   live->variable);
}

static Block append_block(Cutter *cutter) {
    Block block = LLVMAppendBasicBlockInContext(cutter->context, cutter->step, "");
    LLVMPositionBuilderAtEnd(cutter->builder, block);
    return block;
}

static void stop_at(Cutter *cutter, unsigned place) {
    store_member(cutter, cutter->frame, 0, place_number(cutter, place));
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
        if (is_heavy_call(cutter->routine->instructions.at[step]))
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
    vec_each (live, &cut->alive)
        fetch_from_frame(cutter, *live);
    Value jump = LLVMBuildBr(cutter->builder, header);
    for (unsigned i = 0; i < cut->phis.count; i++) {
        Value phi = without_latch(cutter, cut->phis.at[i], latch);
        position_before(cutter->builder, jump);
        add_incoming(phi, load_member(cutter, cutter->frame, cut->first_member + i), resume);
    }
    return resume;
}

static int64_t strip_for(const Cutter *cutter, const Request *request) {
    if (cutter->copy->session->options.rerun_all)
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
    if (cutter->result_member)
        store_member(cutter, cutter->frame, cutter->result_member, operand(exit, 0));
    stop_at(cutter, FINISHED);
    LLVMInstructionEraseFromParent(exit);
}

static void build_step(Cutter *cutter, const Request *request) {
    Builder builder = cutter->builder;
    Block first = cutter->routine->blocks.at[0]->block;
    int64_t *strips = arena_array(cutter->arena, int64_t, cutter->cuts.count);
    for (unsigned i = 0; i < cutter->cuts.count; i++)
        strips[i] =
            has_short_body(cutter, cutter->cuts.at[i].loop) ? strip_for(cutter, request) : 1;
    bridge_move_body(cutter->routine->function, cutter->step);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    Block entry = append_block(cutter);
    LLVMMoveBasicBlockBefore(entry, first);
    vec_each (live, &cutter->lives)
        (*live)->variable = LLVMBuildAlloca(builder, LLVMTypeOf((*live)->value), "");
    Value place = load_member(cutter, cutter->frame, 0);
    Block start = append_block(cutter);
    vec_each (live, &cutter->lives)
        if (comes_from_root(*live))
            fetch_from_frame(cutter, *live);
    LLVMBuildBr(builder, first);
    LLVMPositionBuilderAtEnd(builder, entry);
    Value choice = LLVMBuildSwitch(builder, place, start, cutter->cuts.count);

    vec_each (live, &cutter->lives) {
        use_variable(cutter, *live);
        if (!comes_from_root(*live))
            keep_in_frame(cutter, *live);
    }
    finish_at_exit(cutter);
    /* Cutting replaces the header's phis, so the list of what is alive must not be used after. */
    vec_each (live, &cutter->lives)
        (*live)->value = comes_from_root(*live) ? (*live)->value : NULL;
    for (unsigned i = 0; i < cutter->cuts.count; i++)
        LLVMAddCase(choice, place_number(cutter, FIRST_LOOP + i),
                    cut_loop(cutter, &cutter->cuts.at[i], FIRST_LOOP + i, strips[i]));
}

/* The functions around it */

static Value add_function(Cutter *cutter, Type result) {
    Type pointer = pointer_type(cutter->context);
    Value function = function_like(cutter->copy->root, result, &(Types){&pointer, 1, 1});
    vec_push(cutter->arena, &cutter->copy->functions, function);
    return function;
}

static Block begin_block(Cutter *cutter, Value function) {
    Block block = LLVMAppendBasicBlockInContext(cutter->context, function, "");
    LLVMPositionBuilderAtEnd(cutter->builder, block);
    LLVMSetCurrentDebugLocation2(cutter->builder, NULL);
    return block;
}

static Value build_run(Cutter *cutter) {
    Builder builder = cutter->builder;
    Value run = add_function(cutter, LLVMVoidTypeInContext(cutter->context));
    add_mark(run, RUNS_STEPS, "");
    Block entry = begin_block(cutter, run), loop = begin_block(cutter, run);
    Value place = build_call(builder, cutter->step, (Value[]){LLVMGetParam(run, 0)}, 1);
    Value goes_on = LLVMBuildIsNotNull(builder, place, "");
    Block exit = begin_block(cutter, run);
    LLVMBuildRetVoid(builder);
    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMBuildCondBr(builder, goes_on, loop, exit);
    LLVMPositionBuilderAtEnd(builder, entry);
    LLVMBuildBr(builder, loop);
    return run;
}

static void build_root(Cutter *cutter, Value run) {
    Builder builder = cutter->builder;
    begin_block(cutter, cutter->copy->root);
    Value frame = LLVMBuildAlloca(builder, cutter->frame_type, "frame");
    store_member(cutter, frame, 0, place_number(cutter, START));
    vec_each (live, &cutter->lives) {
        Value value = (*live)->value;
        if (LLVMIsAAllocaInst(value)) {
            LLVMInstructionRemoveFromParent(value);
            LLVMInstructionSetDebugLoc(value, NULL);
            LLVMInsertIntoBuilderWithName(builder, value, "");
        }
        if (value)
            store_member(cutter, frame, (*live)->member, value);
    }
    build_call(builder, run, &frame, 1);
    if (cutter->result_member)
        LLVMBuildRet(builder, load_member(cutter, frame, cutter->result_member));
    else
        LLVMBuildRetVoid(builder);
}

static bool has_errors(const Copy *copy) {
    vec_each (finding, &copy->findings)
        if (finding->failure == FAILS_ALWAYS)
            return true;
    return false;
}

void cut_into_steps(Copy *copy, const Program *analysed) {
    Unit *unit = copy->unit;
    if (!program_root(analysed)->exit)
        return;
    inline_time_loops(copy, !has_errors(copy));
    do {
        /* Stores on both sides of a branch become one, whose range is known before its loop. */
        run_passes(copy->root, "sroa,adce,simplifycfg<sink-common-insts>");
        normalise(unit, copy->root);
    } while (move_arrays_to_heap(copy));
    const Program *program = program_build(unit, copy->root, is_private);
    Cutter cutter = {copy,          unit->arena, unit->builder,
                     unit->context, program,     .routine = program_root(program)};
    Set time_loops = find_time_loops(program);
    vec_each (loop, &cutter.routine->loops)
        if (set_has(&time_loops, *loop))
            vec_push(unit->arena, &cutter.cuts, (Cut){.loop = *loop});
    lay_out_frame(&cutter);
    cutter.step = add_function(&cutter, LLVMInt32TypeInContext(unit->context));
    cutter.frame = LLVMGetParam(cutter.step, 0);
    build_step(&cutter, copy->request);
    build_root(&cutter, build_run(&cutter));
    run_passes(cutter.step, "sroa,adce");
    normalise(unit, cutter.step);
}
