#include "typeanalysis/memory.h"

/* More positions than this in one object are a pointer that walks it. */
enum { MOST_POSITIONS = 6 };

Object *memory_add_object(Memory *memory, ObjectKind kind, Value origin, EscapeSet home) {
    Object *object = arena_new(memory->arena, Object);
    *object = (Object){
        .kind = kind, .id = memory->objects.count, .origin = origin, .home = home, .worlds = home};
    object->whole = (Target){object, .position = anywhere};
    vec_push(memory->arena, &memory->objects, object);
    return object;
}

static const void *key_of(const Object *object, Extent extent, int64_t unit) {
    const uintptr_t prime = 1099511628211U;
    uintptr_t hash = object->id * prime ^ (uintptr_t)extent.start.low;
    hash = (hash * prime ^ (uintptr_t)extent.start.stride) * prime ^ (uintptr_t)unit;
    return (const void *)(hash << 1 | 1); /* NOLINT(performance-no-int-to-ptr) */
}

Cell *memory_find_cell(const Memory *memory, const Object *object, Extent extent, int64_t unit) {
    Cell *cell = map_get(&memory->cell_at, key_of(object, extent, unit));
    while (cell &&
           !(cell->object == object && cell->unit == unit && cell->extent.bytes == extent.bytes &&
             position_same_offsets(cell->extent.start, extent.start)))
        cell = cell->next_alike;
    return cell;
}

Cell *memory_cell(Memory *memory, Object *object, Extent extent, int64_t unit) {
    Cell *cell = memory_find_cell(memory, object, extent, unit);
    if (cell)
        return cell;
    cell = arena_new(memory->arena, Cell);
    *cell = (Cell){.object = object, .id = memory->cells.count, .extent = extent, .unit = unit};
    cell->next_alike = map_get(&memory->cell_at, key_of(object, extent, unit));
    map_set(memory->arena, &memory->cell_at, key_of(object, extent, unit), cell);
    vec_push(memory->arena, &cell->overlaps, cell);
    memory->work += object->cells.count;
    vec_each (other, &object->cells)
        if (extents_overlap((*other)->extent, extent)) {
            vec_push(memory->arena, &cell->overlaps, *other);
            vec_push(memory->arena, &(*other)->overlaps, cell);
        }
    vec_push(memory->arena, &object->cells, cell);
    vec_push(memory->arena, &memory->cells, cell);
    return cell;
}

static const Field *anchoring_field(const Object *object, Position position) {
    return object->shape ? field_around(object->shape, position) : NULL;
}

/* An anchor matters only for the member array that it is in. */
static bool covers(const Object *object, Position known, Position position) {
    if (!position_contains(known, position))
        return false;
    const Field *field = anchoring_field(object, known);
    return !field || field == anchoring_field(object, position);
}

/* A table of the addresses of some members brings single offsets, and their hull leaves the other members out. A
 * pointer that walks soon brings that hull moved on, and only then is it widened. */
static void merge_positions(Targets *targets, Target merged) {
    enum { WIDEST_HULL = 2048 };
    bool is_hull = !merged.position.stride || merged.is_hull;
    int64_t low = merged.position.low, high = merged.position.high;
    const Field *field = anchoring_field(merged.object, merged.position);
    int64_t anchor = merged.position.anchor;
    unsigned kept = 0;
    vec_each (target, targets) {
        if (target->object != merged.object) {
            targets->at[kept++] = *target;
            continue;
        }
        merged.position = position_widened(merged.position, target->position);
        low = target->position.low < low ? target->position.low : low;
        high = target->position.high > high ? target->position.high : high;
        field = field == anchoring_field(merged.object, target->position) ? field : NULL;
    }
    if (field)
        merged.position.anchor = anchor;
    else if (merged.object->shape && roams(merged.object->shape, merged.position))
        merged.position = position_unanchored(merged.position);
    merged.is_hull = is_hull && high - low <= WIDEST_HULL;
    if (merged.is_hull)
        position_clip(&merged.position, low, high);
    targets->at[kept] = merged;
    targets->count = kept + 1;
}

Novelty targets_add(Arena *arena, Targets *targets, Target target) {
    unsigned positions = 0;
    vec_each (known, targets)
        if (known->object == target.object) {
            if (covers(target.object, known->position, target.position))
                return TARGET_KNOWN;
            positions++;
        }
    if (positions < MOST_POSITIONS)
        vec_push(arena, targets, target);
    else
        merge_positions(targets, target);
    return positions ? TARGET_NEW_POSITION : TARGET_NEW_OBJECT;
}

Kinds cell_held(const Cell *cell) {
    Kinds kinds = 0;
    vec_each (other, &cell->overlaps)
        kinds |= (*other)->content.held;
    return kinds;
}

Kinds cell_expected(const Cell *cell) {
    Kinds kinds = 0;
    vec_each (other, &cell->overlaps)
        kinds |= (*other)->content.expected;
    return kinds;
}

void closure_add(Arena *arena, Closure *closure, Object *object) {
    if (!set_add(arena, &closure->members, object))
        return;
    vec_push(arena, &closure->objects, object);
    vec_each (cell, &object->cells)
        closure_add_targets(arena, closure, &(*cell)->content.targets);
}

void closure_add_targets(Arena *arena, Closure *closure, const Targets *targets) {
    vec_each (target, targets)
        closure_add(arena, closure, target->object);
}

bool any_collapsed(const Cells *cells) {
    vec_each (cell, cells)
        if (is_collapsed((*cell)->object))
            return true;
    return false;
}

bool may_hold(const Object *object, Kinds kinds) {
    const Shape *shape = object->shape;
    if (object->kind == OBJECT_FUNCTION)
        return false;
    if (!shape || !shape->bytes || shape->is_guess)
        return true;
    Kinds unknown = object_is_read_only(object) ? 0 : KIND_UNKNOWN;
    vec_each (field, &shape->fields)
        if (field->kind & (kinds | unknown))
            return true;
    return false;
}

bool object_is_read_only(const Object *object) {
    return object->kind == OBJECT_FUNCTION ||
           (object->kind == OBJECT_GLOBAL && LLVMIsGlobalConstant(object->origin));
}

bool object_is_written(const Object *object) {
    vec_each (cell, &object->cells)
        if ((*cell)->writers.count)
            return true;
    return false;
}

static bool may_stand_for(const Object *outside, const Object *other) {
    return outside->kind == OBJECT_OUTSIDE && !outside->is_private && other->worlds &&
           (!other->is_private || is_collapsed(other));
}

bool objects_may_alias(const Object *a, const Object *b) {
    return may_stand_for(a, b) || may_stand_for(b, a);
}

const char *spell_object(Arena *arena, const Object *object) {
    static const char *const kinds[] = {"stack", "heap", "global", "function", "outside"};
    const char *name = object->origin ? name_of(object->origin) : "";
    if (object->home == WORLD_CONTEXT && !object->origin)
        return "universal";
    if (*name)
        return arena_format(arena, "%s(%s)", kinds[object->kind], name);
    return arena_format(arena, "%s(#%u)", kinds[object->kind], object->id);
}

Kinds declared_element(const Targets *targets) {
    Kinds kinds = 0;
    vec_each (target, targets) {
        const Shape *shape = target->object->shape;
        bool is_array = shape && !shape->is_guess && shape->fields.count == 1;
        kinds |= is_array ? shape->fields.at[0].kind : KIND_UNKNOWN;
    }
    return kinds & ~(Kinds)KINDS_WHOLE_FLOATS || !sole_float_bytes(kinds) ? KIND_UNKNOWN : kinds;
}
