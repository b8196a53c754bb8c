/* Adjoints of shared reads are summed in private for as long as possible: over the outermost loop
 * that stays with one array and waits for no other thread. The forward sweep measures which part of
 * the array that loop reads, so indices may come from anywhere.
 *
 * The reverse of a store takes the adjoint that later reads have left. So stores that may meet a read
 * are measured too, and if they do overlap it, the loop adds in place. */
#include "plugin/openmp/threads.h"

#include "access/hull.h"

/* A sum with more bytes than this for each read costs more to merge than the reads to wait for. */
enum { BYTES_PER_READ = 256, SPARE_BYTES = 4096 };

/* A pointer that moves in a loop, and the accesses at constant distances from it. */
typedef struct {
    Value pointer, base;
    Value first_access; /* all are in one block */
    int64_t first_distance;
    int64_t nearest, farthest; /* the bytes that they touch */
    Window *window;            /* null for stores */
    Set meets;                 /* of loads: the cursors of stores that they may overlap */
    Watermarks marks;
    Interval reached; /* after the loop, in bytes from the base */
} Cursor;

typedef struct {
    Cursor *read, *write;
} Hazard;

typedef struct {
    Loop *loop;
    bool is_usable;
    Values writers;     /* of shadows */
    Values far_writers; /* the same, in callees */
    VEC(Cursor *) cursors;
    VEC(Hazard) hazards;
    SharedReads reads;
} Inventory;

typedef struct {
    Sweep *sweep;
    Derivation *derivation;
    FunctionAnalyses *flow;
    Inventory *inventories; /* by the index of the loop */
} Surveyor;

static Value without_constant_steps(Value pointer, int64_t *distance) {
    for (; LLVMIsAGetElementPtrInst(pointer); pointer = operand(pointer, 0)) {
        Offset offset = {0};
        add_steps(&offset, pointer);
        if (offset.index)
            break;
        *distance += offset.constant;
    }
    return pointer;
}

/* Null if the access does not stay with one array during the loop. */
static Value array_of(const Surveyor *s, const Inventory *inventory, Value access) {
    Value base = invariant_base(s->sweep->program, inventory->loop, accessed_pointer(access));
    return base ? without_constant_steps(base, &(int64_t){0}) : NULL;
}

static void add_writers(const Surveyor *s, Inventory *inventory, Values *writers, Value instruction,
                        Set *seen) {
    const Routine *callee = called_routine(s->sweep->program, instruction);
    if (callee && set_add(s->sweep->arena, seen, callee))
        vec_each (inner, &callee->instructions)
            add_writers(s, inventory, &inventory->far_writers, *inner, seen);
    if (access_of(s->derivation->types, instruction)->written.count &&
        has_reverse_work(s->derivation, instruction))
        vec_push(s->sweep->arena, writers, instruction);
}

static Inventory *inventory_of(const Surveyor *s, Loop *loop) {
    Inventory *inventory = &s->inventories[loop->index];
    if (inventory->loop)
        return inventory;
    inventory->loop = loop;
    inventory->is_usable = loop->exits.count == 1 && loop->exits.at[0].from->loop == loop &&
                           loop->exits.at[0].to->loop == loop->parent;
    Set seen = {0};
    for (unsigned step = loop->first_step; inventory->is_usable && step <= loop->last_step;
         step++) {
        Value instruction = s->sweep->routine->instructions.at[step];
        inventory->is_usable = !synchronises(s->derivation, instruction);
        add_writers(s, inventory, &inventory->writers, instruction, &seen);
    }
    return inventory;
}

static bool may_meet(const Surveyor *s, Value load, Value writer) {
    const TypeFacts *types = s->derivation->types;
    return cells_may_meet(&access_of(types, load)->read, &access_of(types, writer)->written);
}

/* UNBOUNDED if that is not known. */
static int64_t bytes_written(const Surveyor *s, Value writer) {
    Operation operation = operation_of(s->sweep->program, writer);
    if (operation == OPERATION_STORE)
        return accessed_bytes(writer);
    return operation == OPERATION_COPY || operation == OPERATION_FILL ? constant_size(writer)
                                                                      : UNBOUNDED;
}

static bool can_sum_over(const Surveyor *s, Value load, const Inventory *inventory) {
    if (!inventory->is_usable || !array_of(s, inventory, load))
        return false;
    vec_each (writer, &inventory->far_writers)
        if (may_meet(s, load, *writer))
            return false;
    vec_each (writer, &inventory->writers)
        if (may_meet(s, load, *writer) &&
            (bytes_written(s, *writer) == UNBOUNDED || !array_of(s, inventory, *writer)))
            return false;
    return true;
}

static Cursor *cursor_for(const Surveyor *s, Inventory *inventory, Value access, int64_t bytes,
                          Window *window) {
    int64_t distance = 0;
    Value pointer = without_constant_steps(accessed_pointer(access), &distance);
    Cursor *cursor = NULL;
    vec_each (known, &inventory->cursors)
        if ((*known)->pointer == pointer && (*known)->window == window &&
            block_of((*known)->first_access) == block_of(access))
            cursor = *known;
    if (!cursor) {
        cursor = arena_new(s->sweep->arena, Cursor);
        *cursor = (Cursor){.pointer = pointer,
                           .base = array_of(s, inventory, access),
                           .first_access = access,
                           .first_distance = distance,
                           .nearest = distance,
                           .farthest = distance,
                           .window = window};
        vec_push(s->sweep->arena, &inventory->cursors, cursor);
    }
    cursor->nearest = distance < cursor->nearest ? distance : cursor->nearest;
    cursor->farthest = distance + bytes > cursor->farthest ? distance + bytes : cursor->farthest;
    return cursor;
}

static void add_read(const Surveyor *s, Inventory *inventory, Value load) {
    Arena *arena = s->sweep->arena;
    Value base = array_of(s, inventory, load);
    Type element = carried_float(s->derivation, load);
    Window *window = NULL;
    vec_each (known, &inventory->reads.windows)
        if ((*known)->base == base && (*known)->element == element)
            window = *known;
    if (!window) {
        window = arena_new(arena, Window);
        *window = (Window){.base = base, .first_load = load, .element = element};
        vec_push(arena, &inventory->reads.windows, window);
    }
    map_set(arena, &threads_of(s->derivation)->window_of, load, window);
    set_add(arena, &s->derivation->settled, load);
    Cursor *read =
        cursor_for(s, inventory, load, allocated_bytes(module_of(load), LLVMTypeOf(load)), window);
    vec_each (writer, &inventory->writers) {
        if (!may_meet(s, load, *writer))
            continue;
        Cursor *write = cursor_for(s, inventory, *writer, bytes_written(s, *writer), NULL);
        if (set_add(arena, &read->meets, write))
            vec_push(arena, &inventory->hazards, (Hazard){read, write});
    }
}

static bool place_read(const Surveyor *s, Value load, Loop *loop) {
    if (!loop || place_read(s, load, loop->parent))
        return loop != NULL;
    if (!can_sum_over(s, load, inventory_of(s, loop)))
        return false;
    add_read(s, inventory_of(s, loop), load);
    return true;
}

/* A private sum is an array of one type, beside a shadow that is certain to exist. */
static bool suits_private_sum(const Derivation *derivation, Value load) {
    const Activity *activity = derivation->activity;
    Type element = carried_float(derivation, load);
    return element && needs_shadow(activity, operand(load, 0)) && !needs_shadow(activity, load) &&
           !may_be_constant(activity, operand(load, 0)) &&
           LLVMGetAlignment(load) >= allocated_bytes(module_of(load), element);
}

static Interval addresses_of(Builder builder, const Cursor *cursor) {
    return shift_interval(builder, cursor->reached, address_as_integer(builder, cursor->base));
}

/* Builds the bounds of the windows, and the test of whether the loop must add in place. */
static void measure_loop(const Surveyor *s, Inventory *inventory) {
    Derivation *derivation = s->derivation;
    Builder builder = derivation->builder;
    const Loop *loop = inventory->loop;
    vec_each (entry, &inventory->cursors) {
        Value access = (*entry)->first_access;
        (*entry)->marks =
            track_offsets(builder, &(Survey){s->sweep->program, s->flow, loop->parent, loop},
                          access, accessed_pointer(access), (*entry)->base);
    }
    position_before(builder, first_non_phi(loop->exits.at[0].to->block));
    vec_each (entry, &inventory->cursors) {
        Cursor *cursor = *entry;
        Value below = build_i64(derivation, cursor->nearest - cursor->first_distance);
        Value above = build_i64(derivation, cursor->farthest - cursor->first_distance);
        cursor->reached =
            (Interval){LLVMBuildAdd(builder, load_slot(builder, cursor->marks.low), below, ""),
                       LLVMBuildAdd(builder, load_slot(builder, cursor->marks.high), above, "")};
    }
    Value in_place = LLVMConstNull(LLVMInt1TypeInContext(derivation->unit->context));
    vec_each (window, &inventory->reads.windows) {
        Interval all = {0};
        Value worth = build_i64(derivation, SPARE_BYTES),
              each = build_i64(derivation, BYTES_PER_READ);
        vec_each (cursor, &inventory->cursors)
            if ((*cursor)->window == *window) {
                all = join_intervals(builder, all, (*cursor)->reached);
                Value reads = load_slot(builder, (*cursor)->marks.count);
                worth = LLVMBuildAdd(builder, worth, LLVMBuildMul(builder, reads, each, ""), "");
            }
        (*window)->low = all.low;
        (*window)->high = all.high;
        Value bytes = LLVMBuildSub(builder, all.high, all.low, "");
        in_place = LLVMBuildOr(builder, LLVMBuildICmp(builder, LLVMIntSLT, worth, bytes, ""),
                               in_place, "");
    }
    vec_each (hazard, &inventory->hazards) {
        Interval read = addresses_of(builder, hazard->read);
        Value are_apart = build_are_apart(builder, read, addresses_of(builder, hazard->write));
        in_place = LLVMBuildOr(builder, LLVMBuildNot(builder, are_apart, ""), in_place, "");
    }
    inventory->reads.must_add_in_place = in_place;
    map_set(s->sweep->arena, &threads_of(derivation)->shared_reads_of, loop, &inventory->reads);
}

void measure_shared_reads(Sweep *sweep) {
    Derivation *derivation = sweep->derivation;
    const Routine *routine = sweep->routine;
    if (!set_has(&derivation->types->concurrent, routine->function))
        return;
    Surveyor s = {sweep, derivation, analyses_create(routine->function),
                  arena_array(sweep->arena, Inventory, routine->loops.count)};
    vec_each (load, &routine->instructions)
        if (LLVMIsALoadInst(*load) && is_active(derivation->activity, *load) &&
            reads_with_others(derivation, *load) && suits_private_sum(derivation, *load))
            place_read(&s, *load, loop_of(sweep->program, *load));
    for (unsigned i = 0; i < routine->loops.count; i++)
        if (s.inventories[i].cursors.count)
            measure_loop(&s, &s.inventories[i]);
    analyses_dispose(s.flow);
}
