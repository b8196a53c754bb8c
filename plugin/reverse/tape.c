/* The tape is a tree of records. A call of a function has one, and so has each iteration of a loop.
 * A counted loop gets all of its records in one block; any other loop links each to the one before.
 * The way to a loop's records is a slot of the record around it. The top of a combined function
 * and an eager loop need none: their slots are on the stack, and end up in registers.
 *
 * To LLVM and to an outer derivative, records are ordinary memory from an allocator. */
#include "plugin/reverse/sweep.h"

#include "plugin/generate/keep.h"

enum { LARGEST_STACK_BLOCK = 4096 };
/* More live values than this would only be spilled, at a quadratic cost in compile time. */
enum { MOST_KEPT_VALUES = 200 };

typedef struct {
    Record *record;
    Type type;
    const BlockInfo *block; /* only the ways through this fill it */
    int64_t offset;
    Value on_stack;
} Slot;

struct Record {
    Counting *counting; /* null for a function's */
    VEC(Slot *) slots;
    int64_t bytes;
    Value address; /* in the forward sweep */
    Value cursor;  /* the reverse sweep's stack slot for the block, or for the current record */
    Slot *link;    /* to the record of the iteration before */
    Slot *way_in;  /* in the record around: the block, or the last record */
    Slot *last_index;
};

static Record *record_of(Sweep *sweep, const Loop *loop) {
    Record **record = loop ? &counting_of(sweep, loop)->record : &sweep->record;
    if (!*record) {
        *record = arena_new(sweep->arena, Record);
        (*record)->counting = loop ? counting_of(sweep, loop) : NULL;
    }
    return *record;
}

static Slot *add_slot(Sweep *sweep, const BlockInfo *block, Type type) {
    Slot *slot = arena_new(sweep->arena, Slot);
    Record *record = record_of(sweep, block->loop);
    *slot = (Slot){.record = record, .type = type, .block = block};
    vec_push(sweep->arena, &record->slots, slot);
    return slot;
}

static Type address_type(const Sweep *sweep) {
    return pointer_type(sweep->derivation->unit->context);
}

static void add_loop_slots(Sweep *sweep, const Loop *loop) {
    Record *record = record_of(sweep, loop);
    const Counting *counting = counting_of(sweep, loop);
    if (!counting->entries.count)
        return;
    if (!counting->last)
        record->last_index = add_slot(sweep, loop->preheader, LLVMTypeOf(counting->index));
    if (!record->slots.count)
        return;
    record->way_in = add_slot(sweep, loop->preheader, address_type(sweep));
    if (!counting->last)
        record->link = add_slot(sweep, loop->header, address_type(sweep));
}

static int64_t slot_bytes(const Sweep *sweep, const Slot *slot, int64_t alignment) {
    int64_t bytes = allocated_bytes(sweep->derivation->unit->module, slot->type);
    return gcd(bytes, TAPE_ALIGNMENT) == alignment ? bytes : 0;
}

/* By block, from the record's first: the most bytes of slots of that alignment that are filled on a way to it. */
static int64_t *find_longest_ways(const Sweep *sweep, const Record *record, int64_t alignment,
                                  unsigned first) {
    const BlockInfos *blocks = &sweep->routine->blocks;
    unsigned count = 1;
    vec_each (slot, &record->slots)
        count = later_of(count, (*slot)->block->index - first + 1);
    int64_t *own = arena_array(sweep->arena, int64_t, count),
            *before = arena_array(sweep->arena, int64_t, count);
    vec_each (slot, &record->slots)
        own[(*slot)->block->index - first] += slot_bytes(sweep, *slot, alignment);
    for (unsigned i = 1; i < count; i++)
        vec_each (way, &blocks->at[first + i]->predecessors) {
            unsigned from = (*way)->index - first;
            if (from < i && before[from] + own[from] > before[i])
                before[i] = before[from] + own[from];
        }
    return before;
}

/* The widest slots go first, which leaves no gaps. If they `share`, blocks that never both run, such as the
 * cases of a switch, have theirs on top of each other. Returns the record's size. */
static int64_t place_slots(const Sweep *sweep, const Record *record, bool share) {
    unsigned first = record->counting ? record->counting->loop->header->index : 0;
    int64_t widest = 1, end = 0;
    for (int64_t alignment = TAPE_ALIGNMENT; alignment >= 1; alignment /= 2) {
        int64_t start = end,
                *next = share ? find_longest_ways(sweep, record, alignment, first) : &(int64_t){0};
        vec_each (slot, &record->slots) {
            int64_t bytes = slot_bytes(sweep, *slot, alignment),
                    *own = next + (share ? (*slot)->block->index - first : 0);
            if (!bytes)
                continue;
            (*slot)->offset = start + *own;
            *own += bytes;
            end = start + *own > end ? start + *own : end;
            widest = widest > alignment ? widest : alignment;
        }
    }
    return end + modulo(-end, widest);
}

/* Shared slots blur the types for an outer derivative, so they must be worth that. */
static void lay_out_record(const Sweep *sweep, Record *record) {
    enum { SMALL_RECORD = 64 };
    const Derivation *derivation = sweep->derivation;
    record->bytes = place_slots(sweep, record, false);
    if (record->bytes <= SMALL_RECORD || derivation->session->depth > 1 ||
        !derivation->unit->target->has_shadow_map)
        return;
    int64_t shared = place_slots(sweep, record, true);
    record->bytes = 4 * shared <= 3 * record->bytes ? shared : place_slots(sweep, record, false);
}

static Value describe(Sweep *sweep, Value access, const Slot *slot) {
    LLVMSetAlignment(access,
                     (unsigned)gcd(allocated_bytes(sweep->derivation->unit->module, slot->type),
                                   TAPE_ALIGNMENT));
    classify_access(sweep->derivation, access, SIDE_TAPE, NULL);
    return access;
}

static Value build_element(Builder builder, Value start, int64_t bytes, Value index) {
    Type element = LLVMArrayType2(LLVMInt8TypeInContext(context_of(start)), (uint64_t)bytes);
    return LLVMBuildInBoundsGEP2(builder, element, start, &index, 1, "");
}

static Value slot_address(Builder builder, Value record, const Slot *slot) {
    return build_element(builder, record, 1, constant_i64(context_of(record), slot->offset));
}

static void save(Sweep *sweep, const Slot *slot, Value value) {
    Builder builder = sweep->derivation->builder;
    if (slot->on_stack)
        LLVMBuildStore(builder, value, slot->on_stack);
    else
        describe(sweep,
                 LLVMBuildStore(builder, value, slot_address(builder, slot->record->address, slot)),
                 slot);
}

static Value current_record(Sweep *sweep, Builder builder, const Record *record) {
    const Counting *counting = record->counting;
    if (!counting)
        return sweep->body->is_combined ? record->address : LLVMGetParam(sweep->body->reverse, 0);
    Value cursor = load_slot(builder, record->cursor);
    if (record->link)
        return cursor;
    return build_element(builder, cursor, record->bytes, load_slot(builder, counting->counter));
}

static Value fetch(Sweep *sweep, Builder builder, const Slot *slot) {
    if (slot->on_stack)
        return load_slot(builder, slot->on_stack);
    Value address = slot_address(builder, current_record(sweep, builder, slot->record), slot);
    return describe(sweep, LLVMBuildLoad2(builder, slot->type, address, ""), slot);
}

void read_from_tape(Sweep *sweep, Value load) {
    describe(sweep, load, &(Slot){.type = LLVMTypeOf(load)});
}

bool is_stored(const Sweep *sweep, Value value) { return map_get(&sweep->slot_of, value) != NULL; }

Value load_stored(Sweep *sweep, Builder builder, Value value) {
    return fetch(sweep, builder, map_get(&sweep->slot_of, value));
}

static Value allocate_records(Sweep *sweep, const Record *record, Value count) {
    Derivation *derivation = sweep->derivation;
    return allocate_on_tape(derivation, derivation->builder, sweep->body->tape, count,
                            build_i64(derivation, record->bytes));
}

static void keep_on_stack(Sweep *sweep, const Record *record) {
    position_at_entry(sweep->derivation->builder, sweep->routine->function);
    vec_each (slot, &record->slots)
        (*slot)->on_stack = build_entry_alloca(sweep->derivation->builder, (*slot)->type);
}

static void open_function_record(Sweep *sweep) {
    Builder builder = sweep->derivation->builder;
    Record *record = record_of(sweep, NULL);
    lay_out_record(sweep, record);
    position_at_entry(builder, sweep->routine->function);
    if (keeps_values(sweep, NULL) && record->slots.count <= MOST_KEPT_VALUES)
        keep_on_stack(sweep, record);
    else if (record->slots.count)
        record->address = allocate_records(sweep, record, build_i64(sweep->derivation, 1));
    sweep->body->record = record->address ? record->address : LLVMConstNull(address_type(sweep));
}

static Value allocate_block(Sweep *sweep, const Record *record) {
    Builder builder = sweep->derivation->builder;
    Context context = sweep->derivation->unit->context;
    each_hook (place, sweep->derivation->session, place_records) {
        Value block = place(sweep, record->counting->loop, record->bytes);
        if (block)
            return block;
    }
    int64_t last = 0;
    if (record->way_in->on_stack && constant_integer(record->counting->last, &last) && last >= 0 &&
        last < LARGEST_STACK_BLOCK / record->bytes) {
        Value block =
            build_entry_alloca(builder, LLVMArrayType2(LLVMInt8TypeInContext(context),
                                                       (uint64_t)((last + 1) * record->bytes)));
        LLVMSetAlignment(block, TAPE_ALIGNMENT);
        return block;
    }
    return allocate_records(
        sweep, record, LLVMBuildAdd(builder, record->counting->last, constant_i64(context, 1), ""));
}

static void open_counted_records(Sweep *sweep, Record *record) {
    Builder builder = sweep->derivation->builder;
    const Loop *loop = record->counting->loop;
    position_before(builder, LLVMGetBasicBlockTerminator(loop->preheader->block));
    Value block = allocate_block(sweep, record);
    save(sweep, record->way_in, block);
    position_before(builder, first_non_phi(loop->header->block));
    record->address = build_element(builder, block, record->bytes, record->counting->index);
}

static void open_linked_records(Sweep *sweep, Record *record) {
    Builder builder = sweep->derivation->builder;
    const Loop *loop = record->counting->loop;
    position_before(builder, first_non_phi(loop->header->block));
    Value previous = LLVMBuildPhi(builder, address_type(sweep), "");
    record->address = allocate_records(sweep, record, build_i64(sweep->derivation, 1));
    add_loop_incoming(previous, loop, LLVMConstNull(address_type(sweep)), record->address);
    save(sweep, record->link, previous);
}

static void close_uncounted_loop(Sweep *sweep, const Counting *counting) {
    const Record *record = counting->record;
    Set seen = {0};
    vec_each (exit, &counting->loop->exits) {
        if (!set_add(sweep->arena, &seen, exit->to))
            continue;
        position_before(sweep->derivation->builder, first_non_phi(exit->to->block));
        save(sweep, record->last_index, counting->index);
        if (record->link)
            save(sweep, record->way_in, record->address);
    }
}

static void follow_records(Sweep *sweep, const Counting *counting) {
    Builder builder = sweep->builder;
    Record *record = counting->record;
    vec_each (entry, &counting->entries) {
        position_before(builder, LLVMGetBasicBlockTerminator((*entry)->block));
        if (record->last_index)
            LLVMBuildStore(builder, fetch(sweep, builder, record->last_index), counting->counter);
        if (!record->way_in)
            continue;
        record->cursor =
            record->cursor ? record->cursor : build_entry_alloca(builder, address_type(sweep));
        LLVMBuildStore(builder, fetch(sweep, builder, record->way_in), record->cursor);
    }
    if (record->link) {
        position_before(builder, LLVMGetBasicBlockTerminator(counting->back_edge->block));
        LLVMBuildStore(builder, fetch(sweep, builder, record->link), record->cursor);
    }
}

static void open_loop_records(Sweep *sweep, Record *record) {
    lay_out_record(sweep, record);
    if (keeps_values(sweep, record->counting->loop))
        keep_on_stack(sweep, record);
    else if (record->way_in)
        (record->link ? open_linked_records : open_counted_records)(sweep, record);
}

/* The old value of an undone store is a value like any other, which a new store puts back. */
static void build_undo(Sweep *sweep, Value store) {
    Value old = load_old_value(sweep->derivation, store);
    position_before(sweep->builder, map_get(&sweep->marker_of, store));
    store_again(sweep->derivation, sweep->builder, store, old, operand(store, 1));
    vec_push(sweep->arena, &sweep->stored, old);
}

/* Parameters and the phis of a header come before the record that they go into. All places are found
 * first, since LLVM numbers a whole block anew to compare two instructions after an insertion. */
static void save_stored_values(Sweep *sweep) {
    Values places = {0};
    vec_each (value, &sweep->stored) {
        Value record = ((const Slot *)map_get(&sweep->slot_of, *value))->record->address;
        bool is_early =
            !LLVMIsAInstruction(*value) || (record && bridge_comes_before(*value, record));
        vec_push(sweep->arena, &places, is_early ? record : *value);
    }
    for (unsigned i = 0; i < places.count; i++) {
        position_after(sweep->derivation->builder, places.at[i]);
        save(sweep, map_get(&sweep->slot_of, sweep->stored.at[i]), sweep->stored.at[i]);
    }
}

void lay_out_tape(Sweep *sweep) {
    const Routine *routine = sweep->routine;
    if (sweep->is_huge)
        hoist_stored_partials(sweep);
    vec_each (store, &sweep->undone)
        build_undo(sweep, *store);
    vec_each (value, &sweep->stored)
        if (snapshot_at(sweep, *value))
            take_snapshot(sweep, snapshot_at(sweep, *value));
    vec_each (value, &sweep->stored)
        map_set(sweep->arena, &sweep->slot_of, *value,
                add_slot(sweep,
                         LLVMIsAInstruction(*value) ? info_of(sweep->program, block_of(*value))
                                                    : routine->blocks.at[0],
                         LLVMTypeOf(*value)));
    vec_each_reversed (loop, &routine->loops)
        add_loop_slots(sweep, *loop);

    open_function_record(sweep);
    vec_each (loop, &routine->loops)
        open_loop_records(sweep, record_of(sweep, *loop));
    vec_each (loop, &routine->loops) {
        const Counting *counting = counting_of(sweep, *loop);
        if (counting->record->last_index)
            close_uncounted_loop(sweep, counting);
        follow_records(sweep, counting);
    }
    save_stored_values(sweep);
}
