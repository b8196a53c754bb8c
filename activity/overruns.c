/* The analyses take a copy of unknown size to stay in the member array where it starts. This finds how
 * far it may run on before that costs a derivative. */
#include "activity/problems.h"

#include "typeanalysis/ranges.h"

enum { DESTINATION, SOURCE };

typedef struct {
    const Activity *activity;
    Value copy;
    unsigned side;
    bool is_reverse;
} End;

static bool any_precedes(const End *end, const Values *accesses) {
    vec_each (access, accesses)
        if (may_follow(end->activity->program, *access, end->copy))
            return true;
    return false;
}

static bool is_source_constant(const End *end) {
    vec_each (target, targets_of(end->activity->types, operand(end->copy, SOURCE)))
        if (holds_derivatives(end->activity, target->object) || is_collapsed(target->object))
            return false;
    return true;
}

/* A copy of constants clears the shadow all the way. Only a load that the reverse sweep repeats would
 * then find something else. */
static bool is_in_use(const End *end, const Cell *cell) {
    bool is_cleared = end->side == DESTINATION && writes_derivatives(end->activity, end->copy) &&
                      is_source_constant(end) && !loses_shadow(end->activity, cell);
    vec_each (other, &cell->overlaps)
        if (is_cleared ? end->is_reverse && any_precedes(end, &(*other)->readers)
                       : any_precedes(end, &(*other)->writers))
            return true;
    return !is_cleared && cell->object->home;
}

static bool has_derivatives(const End *end, const Cell *cell) {
    const Activity *activity = end->activity;
    return cell->unit &&
           (activity->read[cell->id].varied || activity->written[cell->id].varied ||
            loses_shadow(activity, cell)) &&
           is_in_use(end, cell);
}

/* A cell that may also be in `own` says nothing of another field. */
static bool is_in_the_way(const End *end, const Object *object, const Field *field,
                          const Field *own) {
    vec_each (cell, &object->cells)
        if (extents_overlap((*cell)->extent, field_everywhere(object->shape, field)) &&
            (field == own ||
             !extents_overlap((*cell)->extent, field_everywhere(object->shape, own))) &&
            has_derivatives(end, *cell))
            return true;
    return false;
}

/* The same member of the next struct gets its tangents, but its adjoints are not moved back. */
static int64_t room_in(const End *end, Target start) {
    const Shape *shape = start.object->shape;
    const Field *own = confining_field(start, end->copy);
    int64_t room = UNBOUNDED;
    if (!own || is_collapsed(start.object))
        return room;
    vec_each (field, &shape->fields) {
        int64_t distance = field->extent.start.low - own->extent.start.low;
        if ((distance <= 0 && shape->is_open_ended) ||
            (field == own && (!end->is_reverse || own->extent.start.low)))
            continue;
        distance += distance > 0 ? 0 : shape->bytes;
        if (distance >= own->extent.bytes && distance < room &&
            is_in_the_way(end, start.object, field, own))
            room = distance;
    }
    return room;
}

static int64_t room_at(const End *end) {
    int64_t most = 0;
    vec_each (target, targets_of(end->activity->types, operand(end->copy, end->side))) {
        int64_t room = room_in(end, *target);
        most = room > most ? room : most;
    }
    return most ? most : UNBOUNDED;
}

/* A pointer that is loaded, or a further copy, may be the way to an active output. */
static bool is_put_to_use(const Activity *activity, const Object *object) {
    vec_each (entry, &object->cells) {
        const Cell *cell = *entry;
        if (activity->read[cell->id].useful ||
            (cell->readers.count && (!cell->unit || cell->content.expected & KIND_POINTER)))
            return true;
    }
    return caller_sees_shadow(object) || is_collapsed(object);
}

static bool is_destination_used(const Activity *activity, Value copy) {
    vec_each (target, targets_of(activity->types, operand(copy, DESTINATION)))
        if (is_put_to_use(activity, target->object))
            return true;
    return false;
}

/* All of such memory is active already, and forward mode copies a shadow whole. */
static bool is_between_callers_shadows(const Activity *activity, Value copy) {
    for (unsigned side = DESTINATION; side <= SOURCE; side++)
        vec_each (target, targets_of(activity->types, operand(copy, side)))
            if (!caller_sees_shadow(target->object))
                return false;
    return true;
}

int64_t room_of_copy(const Activity *activity, Value copy, bool is_reverse) {
    if (constant_size(copy) < UNBOUNDED || !is_destination_used(activity, copy) ||
        (!is_reverse && is_between_callers_shadows(activity, copy)))
        return UNBOUNDED;
    int64_t to = room_at(&(End){activity, copy, DESTINATION, is_reverse});
    int64_t from = room_at(&(End){activity, copy, SOURCE, is_reverse});
    return to < from ? to : from;
}
