/* Each block has a reverse block, which runs its adjoints and then goes to the reverse block of the block that
 * came before it. Regions with nothing to reverse are jumped over, and so cost no tape. */
#include "plugin/generate/untyped.h"
#include "plugin/reverse/sweep.h"

#include "ir/metadata.h"

#include <llvm-c/DebugInfo.h>

/* An adjoint waits in a slot from the reverse block of a phi's edge to that of the value's block. If all edges
 * of a join were built at once, each case of a switch would have slots of its own, and LLVM would
 * give each of those a phi with an operand for each case. So the edges of a wide join are *deferred*
 * until their block is reversed, when the slots of the case before are spare. */
enum { WIDE_JOIN = 16 };
/* LLVM takes time for each slot and each block to promote them. Two loops of one depth never run at
 * once, so where there are many, each takes over the counter and the spare slots of the last. */
enum { MANY_LOOPS = 64 };

typedef struct {
    Value phi, adjoint;
} PhiAdjoint;

typedef VEC(PhiAdjoint) PhiAdjoints;

typedef struct {
    Block reverse;
    PhiAdjoints phis;
} DeferredEdge;

typedef VEC(DeferredEdge) DeferredEdges;

typedef struct {
    Sweep *sweep;
    Builder builder;
    Context context;
    ReverseBlock **reverse_of; /* by the index of the block; null while nothing leads there */
    bool *has_work;            /* likewise */
    DeferredEdges *deferred;   /* likewise: those that leave it */
    Set bypassed;              /* the blocks that some shortcut jumps over */
    bool recycles;
    Value *counter_at; /* by depth */
    Values *spares_at; /* likewise */
} Reverser;

static ReverseBlock *new_reverse_block(Reverser *r, Loop *loop, unsigned step) {
    ReverseBlock *reverse = arena_new(r->sweep->arena, ReverseBlock);
    *reverse = (ReverseBlock){
        .block = LLVMAppendBasicBlockInContext(r->context, r->sweep->function, "reverse"),
        .loop = loop,
        .step = step};
    vec_push(r->sweep->arena, &r->sweep->blocks, reverse);
    return reverse;
}

static unsigned last_step(const Reverser *r, const BlockInfo *info) {
    return step_of(r->sweep->program, LLVMGetBasicBlockTerminator(info->block));
}

static Block reverse_of(Reverser *r, const BlockInfo *info) {
    if (!r->reverse_of[info->index])
        r->reverse_of[info->index] = new_reverse_block(r, info->loop, last_step(r, info));
    return r->reverse_of[info->index]->block;
}

/* The dominator that the reverse sweep jumps to, as there is no work on the way; or null. */
static BlockInfo *take_shortcut(Reverser *r, BlockInfo *info) {
    Arena *arena = r->sweep->arena;
    BlockInfo *goal = info->dominator;
    while (goal->loop != info->loop)
        goal = goal->dominator;
    Set seen = {0};
    BlockInfos way = {0};
    vec_push(arena, &way, info);
    for (unsigned i = 0; i < way.count; i++)
        vec_each (before, &way.at[i]->predecessors) {
            if (*before == goal || !set_add(arena, &seen, *before))
                continue;
            if (r->has_work[(*before)->index])
                return NULL;
            vec_push(arena, &way, *before);
        }
    for (unsigned i = 1; i < way.count; i++)
        set_add(arena, &r->bypassed, way.at[i]->block);
    return goal;
}

static void move_spares(Arena *arena, Values *from, Values *to) {
    while (from->count)
        vec_push(arena, to, vec_pop(from));
}

/* For the loops that a way back from `outside` is about to enter. */
static void inherit_spares(Reverser *r, const Loop *loop, const Loop *outside) {
    for (; r->recycles && loop && !loop_contains(loop, outside); loop = loop->parent)
        move_spares(r->sweep->arena, &r->spares_at[loop->depth],
                    &counting_of(r->sweep, loop)->spare_slots);
}

static Counting *counter_for(Reverser *r, const Loop *loop) {
    Counting *counting = counting_of(r->sweep, loop);
    if (!counting->counter) {
        Value *shared = &r->counter_at[loop->depth];
        if (!*shared || !r->recycles)
            *shared = build_entry_alloca(r->builder, LLVMTypeOf(counting->index));
        counting->counter = *shared;
        counting->runs_upwards = iterations_commute(r->sweep, loop);
    }
    return counting;
}

static void reach_loop(Sweep *sweep, const Loop *loop, bool is_done) {
    each_hook (hook, sweep->derivation->session, reach_loop)
        hook(sweep, loop, is_done);
}

/* The tape supplies the last index of a loop that could not be counted beforehand. */
static void enter_loops(Reverser *r, Loop *loop, const Loop *outside) {
    if (!loop || loop_contains(loop, outside))
        return;
    enter_loops(r, loop->parent, outside);
    Counting *counting = counter_for(r, loop);
    ReverseBlock *entry = new_reverse_block(r, loop->parent, loop->last_step);
    vec_push(r->sweep->arena, &counting->entries, entry);
    LLVMBuildBr(r->builder, entry->block);
    LLVMPositionBuilderAtEnd(r->builder, entry->block);
    reach_loop(r->sweep, loop, false);
    if (counting->last)
        LLVMBuildStore(r->builder,
                       counting->runs_upwards ? constant_i64(r->context, 0) : counting->last,
                       counting->counter);
}

static ReverseBlock *build_edge(Reverser *r, const BlockInfo *from, const BlockInfo *to,
                                const PhiAdjoints *phis) {
    Block current = LLVMGetInsertBlock(r->builder);
    ReverseBlock *edge = new_reverse_block(r, to->loop, last_step(r, from));
    LLVMPositionBuilderAtEnd(r->builder, edge->block);
    const Loop *passed = from->loop != to->loop && is_eager(r->sweep, from->loop) &&
                                 !loop_contains(from->loop, to->loop)
                             ? from->loop
                             : NULL;
    if (!passed)
        inherit_spares(r, from->loop, to->loop);
    vec_each (entry, phis) {
        Value value = incoming_from(entry->phi, from->block);
        contribute(r->sweep, passed ? before_eager_loop(r->sweep, passed, value) : value,
                   entry->adjoint);
    }
    flush_adjoints(r->sweep);
    if (to->loop && to->loop->preheader == from)
        reach_loop(r->sweep, to->loop, true);
    from = passed ? passed->preheader : from;
    enter_loops(r, from->loop, to->loop);
    LLVMBuildBr(r->builder, reverse_of(r, from));
    LLVMPositionBuilderAtEnd(r->builder, current);
    return edge;
}

static ReverseBlock *defer_edge(Reverser *r, const BlockInfo *from, const BlockInfo *to,
                                const PhiAdjoints *phis) {
    ReverseBlock *edge = build_edge(r, from, to, &(PhiAdjoints){0});
    vec_push(r->sweep->arena, &r->deferred[from->index], (DeferredEdge){edge->block, *phis});
    return edge;
}

static void finish_deferred_edges(Reverser *r, const BlockInfo *from) {
    vec_each (edge, &r->deferred[from->index]) {
        position_before(r->builder, LLVMGetBasicBlockTerminator(edge->reverse));
        vec_each (entry, &edge->phis)
            contribute(r->sweep, incoming_from(entry->phi, from->block), entry->adjoint);
        flush_adjoints(r->sweep);
    }
}

static void leave_header(Reverser *r, const BlockInfo *header, const PhiAdjoints *phis) {
    Builder builder = r->builder;
    const Loop *loop = header->loop;
    Counting *counting = counter_for(r, loop);
    Value index = load_slot(builder, counting->counter);
    Value end = counting->runs_upwards ? counting->last : constant_i64(r->context, 0);
    Value step = constant_i64(r->context, counting->runs_upwards ? 1 : -1);
    LLVMBuildStore(builder, LLVMBuildNSWAdd(builder, index, step, ""), counting->counter);
    counting->back_edge = build_edge(r, loop->latch, header, phis);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, index, end, ""),
                    build_edge(r, loop->preheader, header, phis)->block,
                    counting->back_edge->block);
    if (is_kept_small(LLVMGetBasicBlockTerminator(loop->latch->block)))
        keep_loop_small(LLVMGetBasicBlockTerminator(counting->back_edge->block));
    if (r->recycles)
        move_spares(r->sweep->arena, &counting->spare_slots, &r->spares_at[loop->depth]);
}

/* Whether the way from `fork` to `join` is through `before` just if it takes that successor. */
static bool leads_through(const Reverser *r, const BlockInfo *fork, unsigned successor,
                          const BlockInfo *before, const BlockInfo *join) {
    const BlockInfo *next = info_of(
        r->sweep->program, LLVMGetSuccessor(LLVMGetBasicBlockTerminator(fork->block), successor));
    if (next == join)
        return before == fork;
    return next->returns && next->predecessors.count == 1 && dominates(next, before);
}

/* The program's own condition may tell which way was taken, and can often be computed again. */
static bool branch_as_the_fork_did(Reverser *r, const BlockInfo *join, const Block *edges) {
    const BlockInfo *fork = join->dominator;
    Value branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(fork->block));
    if (join->predecessors.count != 2 || fork->loop != join->loop || !branch ||
        !LLVMIsConditional(branch))
        return false;
    for (unsigned first = 0; first < 2; first++)
        if (leads_through(r, fork, 0, join->predecessors.at[first], join) &&
            leads_through(r, fork, 1, join->predecessors.at[1 - first], join)) {
            LLVMBuildCondBr(r->builder, LLVMGetCondition(branch), edges[first], edges[1 - first]);
            return true;
        }
    return false;
}

/* A phi in the forward sweep that holds the number of the predecessor. */
static Value build_selector(Reverser *r, const BlockInfo *join) {
    Builder builder = r->sweep->derivation->builder;
    Type type = LLVMIntTypeInContext(r->context, join->predecessors.count <= UINT8_MAX ? 8 : 32);
    position_before(builder, LLVMGetFirstInstruction(join->block));
    Value selector = LLVMBuildPhi(builder, type, "came.from");
    for (unsigned i = 0; i < join->predecessors.count; i++)
        add_incoming(selector, LLVMConstInt(type, i, false), join->predecessors.at[i]->block);
    return selector;
}

static void leave_join(Reverser *r, const BlockInfo *join, const PhiAdjoints *phis) {
    unsigned count = join->predecessors.count;
    bool is_wide = count > WIDE_JOIN || r->sweep->derivation->session->options.outline_all;
    Block *edges = arena_array(r->sweep->arena, Block, count);
    for (unsigned i = 0; i < count; i++) {
        const BlockInfo *from = join->predecessors.at[i];
        bool waits = is_wide && from->loop == join->loop;
        edges[i] = (waits ? defer_edge : build_edge)(r, from, join, phis)->block;
    }
    if (count == 1) {
        LLVMBuildBr(r->builder, edges[0]);
    } else if (!branch_as_the_fork_did(r, join, edges)) {
        Value selector = build_selector(r, join);
        Value choice = LLVMBuildSwitch(r->builder, selector, edges[0], count - 1);
        for (unsigned i = 1; i < count; i++)
            LLVMAddCase(choice, LLVMConstInt(LLVMTypeOf(selector), i, false), edges[i]);
    }
}

static void leave_function(Reverser *r) {
    Sweep *sweep = r->sweep;
    Value original = sweep->routine->function;
    Value adjoints = LLVMGetPoison(adjoints_type(sweep->derivation, original));
    for (unsigned i = 0, member = 0; i < LLVMCountParams(original); i++) {
        Value parameter = LLVMGetParam(original, i);
        if (is_active(sweep->derivation->activity, parameter))
            adjoints = LLVMBuildInsertValue(r->builder, adjoints,
                                            as_adjoint_of(sweep->derivation, r->builder, parameter,
                                                          take_adjoint(sweep, parameter)),
                                            member++, "");
    }
    if (!sweep->body->is_combined) {
        LLVMBuildRet(r->builder, adjoints);
        return;
    }
    sweep->body->adjoints = adjoints;
    sweep->body->last_reverse_block = LLVMGetInsertBlock(r->builder);
}

static void build_reverse_block(Reverser *r, BlockInfo *info) {
    Sweep *sweep = r->sweep;
    finish_deferred_edges(r, info);
    LLVMPositionBuilderAtEnd(r->builder, reverse_of(r, info));
    PhiAdjoints phis = {0};
    for (unsigned step = last_step(r, info) + 1; step-- > 0;) {
        Value instruction = sweep->routine->instructions.at[step];
        if (block_of(instruction) != info->block)
            break;
        /* A function of its own has no debug information for these lines to belong to. */
        if (sweep->body->is_combined && LLVMInstructionGetDebugLoc(instruction))
            LLVMSetCurrentDebugLocation2(r->builder, LLVMInstructionGetDebugLoc(instruction));
        if (!LLVMIsAPHINode(instruction))
            build_adjoint(sweep, instruction);
        else if (is_active(sweep->derivation->activity, instruction))
            vec_push(sweep->arena, &phis,
                     (PhiAdjoint){instruction, take_adjoint(sweep, instruction)});
    }
    flush_adjoints(sweep);
    bool is_header = info->loop && info->loop->header == info;
    BlockInfo *goal = info->dominator && !is_header && !phis.count ? take_shortcut(r, info) : NULL;
    if (!info->dominator)
        leave_function(r);
    else if (is_header && is_eager(sweep, info->loop))
        counting_of(sweep, info->loop)->last_reverse = LLVMGetInsertBlock(r->builder);
    else if (goal)
        LLVMBuildBr(r->builder, reverse_of(r, goal));
    else
        (is_header ? leave_header : leave_join)(r, info, &phis);
}

/* The back edge is reversed after the blocks that take the adjoints it passes on. */
static void reserve_carried_adjoints(Sweep *sweep, const Loop *loop) {
    each_instruction_in (phi, loop->header->block)
        if (is_active_phi(sweep->derivation, phi))
            reserve_adjoint_slot(sweep, incoming_from(phi, loop->latch->block));
}

/* A header leads back to its latch, which is later in the order and so has been passed. */
static void reverse_blocks_of(Reverser *r, const Loop *eager) {
    Sweep *sweep = r->sweep;
    vec_each (loop, &sweep->routine->loops)
        if (!r->recycles && *loop != eager && eager_loop_around(sweep, *loop) == eager)
            reserve_carried_adjoints(sweep, *loop);
    vec_each_reversed (info, &sweep->routine->blocks) {
        const Loop *loop = (*info)->loop;
        if (eager_loop_around(sweep, loop) != eager)
            continue;
        /* Only now has it inherited the slots of the loop after it. */
        if (r->recycles && loop != eager && loop->latch == *info)
            reserve_carried_adjoints(sweep, loop);
        bool is_entered = loop && counting_of(sweep, loop)->entries.count;
        if (r->reverse_of[(*info)->index] || (is_entered && loop->latch == *info))
            build_reverse_block(r, *info);
    }
}

static void reverse_eager_loop(Reverser *r, const Loop *loop) {
    Counting *counting = counting_of(r->sweep, loop);
    counting->first_reverse = reverse_of(r, loop->latch);
    LLVMPositionBuilderAtEnd(r->builder, counting->first_reverse);
    vec_each (sum, &counting->sums)
        contribute(r->sweep, incoming_from(sum->phi, loop->latch->block), sum->adjoint);
    reverse_blocks_of(r, loop);
}

/* A block may have a reverse block on one way back and none on another, so its stores cannot be undone. */
static void drop_bypassed_markers(const Reverser *r) {
    Sweep *sweep = r->sweep;
    vec_each (store, &sweep->routine->instructions)
        if (LLVMIsAStoreInst(*store) && set_has(&r->bypassed, block_of(*store)))
            map_set(sweep->arena, &sweep->marker_of, *store, NULL);
}

/* Reverse blocks are built in the order in which they first run, since they hand on their spare slots. */
void build_reverse_blocks(Sweep *sweep) {
    const Routine *routine = sweep->routine;
    Reverser r = {.sweep = sweep,
                  .builder = sweep->builder,
                  .context = sweep->derivation->unit->context,
                  .reverse_of = arena_array(sweep->arena, ReverseBlock *, routine->blocks.count),
                  .has_work = arena_array(sweep->arena, bool, routine->blocks.count),
                  .deferred = arena_array(sweep->arena, DeferredEdges, routine->blocks.count),
                  .recycles = routine->loops.count > MANY_LOOPS ||
                              sweep->derivation->session->options.outline_all,
                  .counter_at = arena_array(sweep->arena, Value, routine->loops.count + 1),
                  .spares_at = arena_array(sweep->arena, Values, routine->loops.count + 1)};
    vec_each (instruction, &routine->instructions)
        r.has_work[info_of(sweep->program, block_of(*instruction))->index] |=
            has_reverse_work(sweep->derivation, *instruction);
    vec_each_reversed (loop, &routine->loops)
        if (is_eager(sweep, *loop))
            reverse_eager_loop(&r, *loop);
    sweep->body->first_reverse_block = reverse_of(&r, routine->exit);
    LLVMPositionBuilderAtEnd(r.builder, sweep->body->first_reverse_block);
    reverse_blocks_of(&r, NULL);
    drop_bypassed_markers(&r);
}
