/* Pieces are runs of blocks in reverse post-order, with long blocks split where a piece is full. A
 * loop of moderate size goes into one piece as a whole. The header of any other loop starts a piece.
 *
 * So each way into a piece can be reached without passing through that piece. Hence a definition that
 * dominates a use in its own piece still does so when the piece is a function with several entries. */
#include "plugin/tune/partition.h"

#include "ir/bridge.h"
#include "ir/build.h"
#include "ir/program.h"
#include "plugin/tune/scalar_loops.h"
#include "rules/symbol.h"

typedef struct {
    Blocks blocks; /* with those of its inner loops */
    unsigned size;
    bool is_pinned, is_whole;
} LoopBody;

typedef struct {
    Arena *arena;
    SizeLimits limits;
    FunctionAnalyses *flow;
    Map body_of; /* by header */
    Partition partition;
    Piece *open; /* null if the next block must start a piece */
    unsigned open_size;
} Partitioner;

/* Whether it acts on the stack frame of the function that holds it. */
static bool is_pinned(Value instruction) {
    return calls_function(instruction, "llvm.stacksave llvm.stackrestore llvm.va_start "
                                       "llvm.frameaddress llvm.returnaddress") ||
           LLVMIsAAllocaInst(instruction) || LLVMIsAReturnInst(instruction);
}

/* A constant that most edges of a wide phi bring becomes an instruction above them all, so that it
 * can be stored once: see coalesce.c. */
static void hoist_usual_constant(Partitioner *p, Builder builder, Value phi) {
    enum { NARROW_PHI = 4 };
    unsigned count = LLVMCountIncoming(phi);
    Map edges_of = {0};
    Value usual = NULL;
    for (unsigned i = 0; count > NARROW_PHI && i < count && !usual; i++) {
        Value value = LLVMGetIncomingValue(phi, i);
        uintptr_t edges = map_get_number(&edges_of, value) + 1;
        map_set_number(p->arena, &edges_of, value, edges);
        usual = 2 * edges > count ? value : NULL;
    }
    if (!usual || LLVMIsAInstruction(usual))
        return;
    position_before(builder, LLVMGetBasicBlockTerminator(bridge_dominator(p->flow, block_of(phi))));
    replace_operand(phi, usual, LLVMBuildFreeze(builder, usual, ""));
}

static void measure_loops(Partitioner *p, const Blocks *order) {
    vec_each (block, order) {
        if (bridge_loop_header(p->flow, *block) == *block)
            map_set(p->arena, &p->body_of, *block, arena_new(p->arena, LoopBody));
        for (Block header = bridge_loop_header(p->flow, *block); header;
             header = bridge_outer_header(p->flow, header)) {
            LoopBody *body = map_get(&p->body_of, header);
            vec_push(p->arena, &body->blocks, *block);
            each_instruction_in (instruction, *block) {
                body->size++;
                body->is_pinned |= is_pinned(instruction);
            }
        }
    }
    vec_each (block, order) {
        LoopBody *body = map_get(&p->body_of, *block);
        if (body)
            body->is_whole = body->size <= p->limits.scalar_loop ||
                             (body->size <= p->limits.vector_loop &&
                              !is_long_scalar_loop(p->flow, &body->blocks));
    }
}

void add_to_piece(Arena *arena, Partition *partition, Piece *piece, Block block) {
    vec_push(arena, &piece->blocks, block);
    map_set(arena, &partition->piece_of, block, piece);
}

Piece *piece_of(const Partition *partition, Block block) {
    return map_get(&partition->piece_of, block);
}

bool is_entry_phi(const Partition *partition, Value value) {
    return LLVMIsAPHINode(value) && set_has(&partition->entries, block_of(value));
}

static void make_room(Partitioner *p, unsigned size, bool pinned) {
    if (!p->open || p->open->is_pinned != pinned || p->open_size + size > p->limits.piece) {
        p->open = arena_new(p->arena, Piece);
        p->open->is_pinned = pinned;
        p->open_size = 0;
        vec_push(p->arena, &p->partition.pieces, p->open);
    }
    p->open_size += size;
}

/* The header is no entry, or its phis would live in memory. */
static void place_loop(Partitioner *p, const LoopBody *body) {
    Block header = body->blocks.at[0], preheader = bridge_preheader(p->flow, header);
    make_room(p, body->size, body->is_pinned);
    p->open->may_repeat |= bridge_outer_header(p->flow, header) != NULL;
    if (piece_of(&p->partition, preheader) != p->open)
        add_to_piece(p->arena, &p->partition, p->open,
                     bridge_split_before(LLVMGetBasicBlockTerminator(preheader)));
    vec_each (block, &body->blocks) {
        add_to_piece(p->arena, &p->partition, p->open, *block);
        set_add(p->arena, &p->partition.in_whole_loop, *block);
    }
}

static void place_block(Partitioner *p, Block block, bool may_repeat) {
    typedef struct {
        Value first;
        Piece *piece;
    } Run;
    VEC(Run) runs = {0};
    for (Value at = first_non_phi(block); at; at = LLVMGetNextInstruction(at)) {
        /* A branch stays with what comes before it, in a piece of either kind. */
        if (runs.count && LLVMIsABranchInst(at))
            break;
        make_room(p, 1, is_pinned(at));
        p->open->may_repeat |= may_repeat;
        if (!runs.count || vec_last(&runs).piece != p->open)
            vec_push(p->arena, &runs, (Run){at, p->open});
    }
    /* From the end, as a split takes time for each instruction after it. */
    vec_each_reversed (run, &runs)
        add_to_piece(p->arena, &p->partition, run->piece,
                     run == runs.at ? block : bridge_split_before(run->first));
}

static void find_entries(Arena *arena, Partition *partition, Value function) {
    each_block (block, function) {
        Piece *piece = piece_of(partition, block);
        Blocks predecessors = predecessors_of(arena, block);
        vec_each (before, &predecessors)
            if (piece_of(partition, *before) != piece && set_add(arena, &partition->entries, block))
                vec_push(arena, &piece->entries, block);
        each_instruction_in (phi, block)
            if (is_entry_phi(partition, phi))
                vec_push(arena, &partition->entry_phis, phi);
    }
}

Partition partition_function(Unit *unit, Value function, SizeLimits limits) {
    Block entry = LLVMGetEntryBasicBlock(function);
    each_instruction_in (slot, bridge_split_before(LLVMGetFirstInstruction(entry)))
        if (LLVMIsAAllocaInst(slot) && LLVMIsAConstantInt(operand(slot, 0)))
            bridge_move_before(slot, LLVMGetBasicBlockTerminator(entry));
    Partitioner p = {.arena = unit->arena, .limits = limits, .flow = analyses_create(function)};
    each_instruction (phi, function)
        if (LLVMIsAPHINode(phi))
            hoist_usual_constant(&p, unit->builder, phi);
    Blocks order = reverse_post_order(p.arena, function);
    measure_loops(&p, &order);
    make_room(&p, 0, true);
    add_to_piece(p.arena, &p.partition, p.open, order.at[0]);
    p.open = NULL;
    vec_each (block, &order) {
        if (piece_of(&p.partition, *block))
            continue;
        const LoopBody *body = map_get(&p.body_of, *block);
        if (body && body->is_whole) {
            place_loop(&p, body);
            continue;
        }
        if (body)
            p.open = NULL;
        place_block(&p, *block, bridge_loop_header(p.flow, *block) != NULL);
    }
    analyses_dispose(p.flow);
    find_entries(p.arena, &p.partition, function);
    return p.partition;
}
