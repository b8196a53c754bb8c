/* Blocks are taken in reverse post-order, and those from which no return can be reached are left out. Each loop
 * is then laid out in one piece where its header stands, so that its instructions are one range of steps. */
#include "ir/routine.h"

#include "ir/bridge.h"

Set blocks_that_return(Arena *arena, Value function) {
    Set returning = {0};
    Blocks pending = {0};
    each_block (block, function)
        if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
            vec_push(arena, &pending, block);
    while (pending.count) {
        Block block = vec_pop(&pending);
        if (!set_add(arena, &returning, block))
            continue;
        each_use (use, LLVMBasicBlockAsValue(block))
            if (LLVMIsATerminatorInst(LLVMGetUser(use)))
                vec_push(arena, &pending, block_of(LLVMGetUser(use)));
    }
    return returning;
}

Blocks reverse_post_order(Arena *arena, Value function) {
    typedef struct {
        Block block;
        unsigned next;
    } Visit;
    VEC(Visit) path = {0};
    Blocks finished = {0}, order = {0};
    Set seen = {0};
    vec_push(arena, &path, (Visit){LLVMGetEntryBasicBlock(function), 0});
    while (path.count) {
        Visit *visit = &vec_last(&path);
        Value terminator = LLVMGetBasicBlockTerminator(visit->block);
        if (visit->next == LLVMGetNumSuccessors(terminator)) {
            vec_push(arena, &finished, vec_pop(&path).block);
            continue;
        }
        Block successor = LLVMGetSuccessor(terminator, visit->next++);
        if (set_add(arena, &seen, successor))
            vec_push(arena, &path, (Visit){successor, 0});
    }
    vec_each_reversed (block, &finished)
        vec_push(arena, &order, *block);
    return order;
}

bool has_loop(Arena *arena, Value function) {
    Blocks order = reverse_post_order(arena, function);
    Set seen = {0};
    vec_each (block, &order) {
        Value jump = LLVMGetBasicBlockTerminator(*block);
        set_add(arena, &seen, *block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++)
            if (set_has(&seen, LLVMGetSuccessor(jump, i)))
                return true;
    }
    return false;
}

static Loop *open_loop(Arena *arena, BlockInfo *header, BlockInfo *preheader) {
    Loop *loop = arena_new(arena, Loop);
    loop->header = header;
    loop->preheader = preheader;
    loop->parent = loop->preheader->loop;
    loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
    loop->is_innermost = true;
    if (loop->parent)
        loop->parent->is_innermost = false;
    return loop;
}

static BlockInfos describe_blocks(Program *program, Routine *routine) {
    Arena *arena = program->arena;
    FunctionAnalyses *flow = analyses_create(routine->function);
    Set returning = blocks_that_return(arena, routine->function);
    Blocks order = reverse_post_order(arena, routine->function);
    BlockInfos infos = {0};
    vec_each (block, &order) {
        BlockInfo *info = arena_new(arena, BlockInfo);
        *info = (BlockInfo){.block = *block, .routine = routine};
        map_set(arena, &program->info_of, *block, info);
        info->returns = set_has(&returning, *block);
        if (!info->returns)
            continue;
        Block dominator = bridge_dominator(flow, *block), header = bridge_loop_header(flow, *block);
        info->dominator = dominator ? info_of(program, dominator) : NULL;
        if (header && info->dominator)
            info->loop = header == *block ? open_loop(arena, info, info->dominator)
                                          : info_of(program, header)->loop;
        vec_push(arena, &infos, info);
    }
    analyses_dispose(flow);
    return infos;
}

static void add_edge(Arena *arena, BlockInfo *from, BlockInfo *to) {
    if (!to->returns || (to->predecessors.count && vec_last(&to->predecessors) == from))
        return;
    vec_push(arena, &to->predecessors, from);
    if (to->loop && to->loop->header == to && from != to->loop->preheader)
        to->loop->latch = from;
    for (Loop *left = from->loop; left && !loop_contains(left, to->loop); left = left->parent)
        vec_push(arena, &left->exits, (Edge){from, to});
}

static void append_block(Program *program, Routine *routine, BlockInfo *info) {
    Arena *arena = program->arena;
    info->index = routine->blocks.count;
    vec_push(arena, &routine->blocks, info);
    each_instruction_in (instruction, info->block) {
        vec_push(arena, &routine->instructions, instruction);
        map_set_number(arena, &program->step_of, instruction, routine->instructions.count);
    }
    Value terminator = LLVMGetBasicBlockTerminator(info->block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
        add_edge(arena, info, info_of(program, LLVMGetSuccessor(terminator, i)));
    if (LLVMIsAReturnInst(terminator))
        routine->exit = info;
}

/* `members` lists, for a loop or the routine, its own blocks and the headers of its inner loops. */
static void append_scope(Program *program, Routine *routine, const Map *members, Loop *scope) {
    const BlockInfos *own = map_get(members, scope ? (void *)scope : (void *)routine);
    if (!own)
        return;
    vec_each (info, own) {
        Loop *loop = (*info)->loop;
        if (loop == scope) {
            append_block(program, routine, *info);
            continue;
        }
        loop->index = routine->loops.count;
        vec_push(program->arena, &routine->loops, loop);
        loop->first_step = routine->instructions.count;
        append_scope(program, routine, members, loop);
        loop->last_step = routine->instructions.count - 1;
    }
}

static void add_member(Arena *arena, Map *members, Loop *scope, BlockInfo *info) {
    const void *key = scope ? (void *)scope : (void *)info->routine;
    BlockInfos *own = map_get(members, key);
    if (!own) {
        own = arena_new(arena, BlockInfos);
        map_set(arena, members, key, own);
    }
    vec_push(arena, own, info);
}

Routine *routine_build(Program *program, Value function) {
    Arena *arena = program->arena;
    Routine *routine = arena_new(arena, Routine);
    routine->function = function;
    BlockInfos infos = describe_blocks(program, routine);
    Map members = {0};
    vec_each (info, &infos) {
        Loop *loop = (*info)->loop;
        if (loop && loop->header == *info)
            add_member(arena, &members, loop->parent, *info);
        add_member(arena, &members, loop, *info);
    }
    append_scope(program, routine, &members, NULL);
    return routine;
}
