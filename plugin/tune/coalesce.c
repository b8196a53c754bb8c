/* A phi at an entry of a piece lives in a slot of the frame, and each edge copies its value there. A
 * switch of n cases over k variables would need n * k copies, of which few change anything. So such a
 * phi shares its slot with those of its values that need one anyway, unless the two interfere.
 *
 * Slots carry values only across entries, so a value is said to *occupy* the entries at which it is
 * live, and two values interfere if they occupy the same. One that is stored in the middle of its piece
 * also occupies all the entries of that piece. */
#include "plugin/tune/partition.h"

#include "ir/bridge.h"

typedef struct Web Web;

/* Values that share a slot, as a node of a union-find. */
struct Web {
    Web *parent;
    Value leader;
    Blocks occupied;
    Set occupies; /* the same */
};

typedef struct {
    Arena *arena;
    const Partition *partition;
    Map web_of;
    Map last_live_in; /* by block: the value whose walk came by last */
} Coalescer;

static void occupy(Arena *arena, Web *web, Block entry) {
    if (set_add(arena, &web->occupies, entry))
        vec_push(arena, &web->occupied, entry);
}

/* Walks back from the uses to the definition. A phi uses a value at the end of the predecessor. */
static void occupy_live_range(Coalescer *c, Web *web, Value value) {
    Blocks pending = {0};
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        vec_push(c->arena, &pending,
                 LLVMIsAPHINode(user) ? bridge_incoming_block(use) : block_of(user));
    }
    while (pending.count) {
        Block block = vec_pop(&pending);
        if (block == block_of(value) || map_get(&c->last_live_in, block) == value)
            continue;
        map_set(c->arena, &c->last_live_in, block, value);
        if (set_has(&c->partition->entries, block))
            occupy(c->arena, web, block);
        Blocks predecessors = predecessors_of(c->arena, block);
        vec_each (before, &predecessors)
            vec_push(c->arena, &pending, *before);
    }
}

static Web *web_of(Coalescer *c, Value value) {
    Web *web = map_get(&c->web_of, value);
    if (!web) {
        web = arena_new(c->arena, Web);
        web->leader = value;
        map_set(c->arena, &c->web_of, value, web);
        occupy_live_range(c, web, value);
        if (is_entry_phi(c->partition, value))
            occupy(c->arena, web, block_of(value));
        else
            vec_each (entry, &piece_of(c->partition, block_of(value))->entries)
                occupy(c->arena, web, *entry);
    }
    while (web->parent)
        web = web->parent;
    return web;
}

static void join_unless_interfering(Arena *arena, Web *a, Web *b) {
    Web *small = a->occupied.count < b->occupied.count ? a : b, *large = small == a ? b : a;
    vec_each (entry, &small->occupied)
        if (set_has(&large->occupies, *entry))
            return;
    vec_each (entry, &small->occupied)
        occupy(arena, large, *entry);
    small->parent = large;
}

/* Whether a value of a phi would be in a slot even if it did not share the phi's. */
static bool needs_slot(const Partition *partition, Value value, Block from) {
    return LLVMIsAInstruction(value) &&
           (is_entry_phi(partition, value) ||
            piece_of(partition, block_of(value)) != piece_of(partition, from));
}

Map coalesce_phis(Arena *arena, const Partition *partition) {
    Coalescer c = {.arena = arena, .partition = partition};
    Values members = {0};
    vec_each (phi, &partition->entry_phis) {
        /* An address may be computed again from its base, which is then live for longer. */
        if (is_pointer(scalar_type(LLVMTypeOf(*phi))))
            continue;
        vec_push(arena, &members, *phi);
        Set tried = {0};
        for (unsigned i = 0; i < LLVMCountIncoming(*phi); i++) {
            Value value = LLVMGetIncomingValue(*phi, i);
            if (!needs_slot(partition, value, LLVMGetIncomingBlock(*phi, i)) ||
                !set_add(arena, &tried, value))
                continue;
            vec_push(arena, &members, value);
            join_unless_interfering(arena, web_of(&c, *phi), web_of(&c, value));
        }
    }
    Map leader_of = {0};
    vec_each (member, &members)
        map_set(arena, &leader_of, *member, web_of(&c, *member)->leader);
    return leader_of;
}
