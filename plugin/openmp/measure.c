/* The forward sweep keeps the least and the greatest offset that each cursor reaches. */
#include "plugin/openmp/windows.h"

#include "activity/tiles.h"

/* A sum with more bytes than this for each read costs more to merge than the reads to wait for. */
enum { BYTES_PER_READ = 256, SPARE_BYTES = 4096 };
static const int64_t beyond_memory = (int64_t)1 << 58;

static Value number(const Surveyor *s, int64_t value) { return build_i64(s->derivation, value); }

static Value address_of(const Surveyor *s, Value pointer) {
    return LLVMBuildPtrToInt(s->builder, pointer, LLVMTypeOf(number(s, 0)), "");
}

static Value less(const Surveyor *s, Value a, Value b) {
    return LLVMBuildICmp(s->builder, LLVMIntSLT, a, b, "");
}

static Value least(const Surveyor *s, Value a, Value b) {
    return a ? LLVMBuildSelect(s->builder, less(s, a, b), a, b, "") : b;
}

static Value greatest(const Surveyor *s, Value a, Value b) {
    return a ? LLVMBuildSelect(s->builder, less(s, a, b), b, a, "") : b;
}

static Value plus(const Surveyor *s, Value a, Value b) {
    return LLVMBuildAdd(s->builder, a, b, "");
}

static Value new_slot(const Surveyor *s, int64_t start) {
    Value slot = build_entry_alloca(s->builder, LLVMTypeOf(number(s, 0)));
    LLVMBuildStore(s->builder, number(s, start), slot);
    return slot;
}

/* The hull is that of where the first access starts. */
static void note_places(const Surveyor *s, const Cursor *cursor, Hull hull, Value count) {
    Builder builder = s->builder;
    Value first = LLVMBuildSub(builder, address_of(s, hull.first), address_of(s, cursor->base), "");
    Value slots[] = {cursor->low, cursor->high, cursor->count};
    Value old[] = {load_slot(s->builder, cursor->low), load_slot(s->builder, cursor->high),
                   load_slot(s->builder, cursor->count)};
    Value noted[] = {least(s, old[0], plus(s, first, hull.low)),
                     greatest(s, old[1], plus(s, first, hull.high)), plus(s, old[2], count)};
    for (unsigned i = 0; i < COUNT_OF(slots); i++)
        LLVMBuildStore(builder, LLVMBuildSelect(builder, hull.is_touched, noted[i], old[i], ""),
                       slots[i]);
}

/* An access that moves in even steps is measured before its nest, which then still vectorises. */
static bool measure_before(const Surveyor *s, const Cursor *cursor, const Loop *nest,
                           const Loop *outermost) {
    if (nest != outermost && measure_before(s, cursor, nest->parent, outermost))
        return true;
    Survey survey = {s->sweep->program, s->flow, nest->parent, nest};
    Visit visit = {.access = cursor->first_access};
    if (!find_footprint_in_nest(&survey, visit.access, &visit.footprint) ||
        !footprint_can_be_built(&survey, &visit.footprint))
        return false;
    visit.footprint.bytes = scev_of_number(s->flow, 0);
    Hull hull = build_hull(s->builder, s->flow, nest, &visit, 1);
    Scev count = scev_of_number(s->flow, 1);
    vec_each (repetition, &visit.footprint.repetitions)
        count = scev_times(s->flow, count, repetition->count);
    note_places(s, cursor, hull, scev_build(s->flow, count, nest->header->block));
    return true;
}

static void follow_cursor(const Surveyor *s, const Loop *loop, Cursor *cursor) {
    position_before(s->builder, LLVMGetBasicBlockTerminator(loop->preheader->block));
    cursor->low = new_slot(s, beyond_memory);
    cursor->high = new_slot(s, -beyond_memory);
    cursor->count = new_slot(s, 0);
    Value access = cursor->first_access;
    if (measure_before(s, cursor, loop_of(s->sweep->program, access), loop))
        return;
    position_before(s->builder, access);
    Hull here = {accessed_pointer(access), number(s, 0), number(s, 0),
                 constant_true(context_of(access))};
    note_places(s, cursor, here, number(s, 1));
}

static Value ends_after_start(const Surveyor *s, const Cursor *a, const Cursor *b) {
    return less(s, plus(s, address_of(s, b->base), b->low),
                plus(s, address_of(s, a->base), a->high));
}

static Value close_window(const Surveyor *s, const Inventory *inventory, Window *window) {
    Value worth = number(s, SPARE_BYTES);
    vec_each (cursor, &inventory->cursors) {
        if ((*cursor)->window != window)
            continue;
        window->low = least(s, window->low, (*cursor)->low);
        window->high = greatest(s, window->high, (*cursor)->high);
        worth = plus(s, worth,
                     LLVMBuildMul(s->builder, (*cursor)->count, number(s, BYTES_PER_READ), ""));
    }
    return less(s, worth, LLVMBuildSub(s->builder, window->high, window->low, ""));
}

void measure_loop(const Surveyor *s, Inventory *inventory) {
    Builder builder = s->builder;
    vec_each (cursor, &inventory->cursors)
        follow_cursor(s, inventory->loop, *cursor);
    position_before(builder, first_non_phi(inventory->loop->exits.at[0].to->block));
    vec_each (entry, &inventory->cursors) {
        Cursor *cursor = *entry;
        cursor->low = plus(s, load_slot(s->builder, cursor->low),
                           number(s, cursor->nearest - cursor->first_distance));
        cursor->high = plus(s, load_slot(s->builder, cursor->high),
                            number(s, cursor->farthest - cursor->first_distance));
        cursor->count = load_slot(s->builder, cursor->count);
    }
    Value in_place = LLVMConstNull(LLVMInt1TypeInContext(s->derivation->unit->context));
    vec_each (window, &inventory->reads.windows)
        in_place = LLVMBuildOr(builder, close_window(s, inventory, *window), in_place, "");
    vec_each (hazard, &inventory->hazards) {
        Value overlap = LLVMBuildAnd(builder, ends_after_start(s, hazard->read, hazard->write),
                                     ends_after_start(s, hazard->write, hazard->read), "");
        in_place = LLVMBuildOr(builder, overlap, in_place, "");
    }
    inventory->reads.must_add_in_place = in_place;
    map_set(s->sweep->arena, &threads_of(s->derivation)->shared_reads_of, inventory->loop,
            &inventory->reads);
}
