/* Assignment, copies for calls, and the life of derived types. A right side that may overlap the left, or has
 * allocatable parts, is first copied whole; only then is the left side destroyed. */
#include "runtime/fortran/arrays.h"

PART bool is_derived(int type) { return !type || type == TYPE_STRUCT; }

PART bool have_same_shape(const Descriptor *a, const Descriptor *b, int rank) {
    bool have = true;
    for (int i = 0; i < rank; i++)
        have &= a->dimensions[i].extent == b->dimensions[i].extent;
    return have;
}

PART void take_bounds(Descriptor *to, const Descriptor *from, int rank) {
    for (int i = 0; i < rank; i++)
        set_bounds(to, i, from->dimensions[i].lower, from->dimensions[i].extent);
}

PART bool is_text(int type) { return type == TYPE_CHAR || type >= TYPE_CHAR16; }

/* Text is cut, or padded with blanks. */
PART void assign_text(const Descriptor *to, int rank, const char *from, int64_t step,
                      size_t bytes) {
    for (int64_t i = 0, count = count_of(to, rank); i < count; i++) {
        char *element = element_of(to, rank, i);
        size_t unit = to->type == TYPE_CHAR ? 1 : to->type == TYPE_CHAR16 ? 2 : 4;
        for (size_t k = 0; k < to->element_bytes; k++)
            element[k] = k < bytes ? from[i * step + (int64_t)k] : k % unit ? 0 : ' ';
    }
}

enum { FINALISES = 1, TAKES_TYPE = 2, KEEPS_LENGTH = 4, IS_APART = 8 };

PART void assign(KNOWN, Descriptor *to, const Descriptor *from, int from_rank, int flags,
                 Move *by_parts) {
    rank = rank_of(to, rank), from_rank = rank_of(from, from_rank);
    bool has_length = (!type || is_text(type)) && is_text(to->type);
    bool takes_type = flags & TAKES_TYPE || (has_length && !(flags & KEEPS_LENGTH));
    bool is_new =
        to->attribute == IS_ALLOCATABLE &&
        (!to->base || (from_rank && !have_same_shape(to, from, rank)) ||
         (takes_type && (to->element_bytes != from->element_bytes || to->type != from->type ||
                         derived_type_of(to, rank) != derived_type_of(from, from_rank))));
    if (flags & IS_APART && !is_derived(type) && !is_text(type)) {
        if (is_new) {
            free(to->base);
            take_bounds(to, from, from_rank);
            take_type(to, rank, from, from_rank, type);
            allocate(to, rank);
        }
        move_all(to, rank, from, from_rank, move);
        return;
    }
    int64_t bytes = (int64_t)from->element_bytes, count = count_of(from_rank ? from : to, rank);
    /* `from` may be a part of `to`, so its bounds are read first. */
    Dimension bounds[MOST_RANK];
    for (int i = 0; i < from_rank; i++)
        bounds[i].lower = from->dimensions[i].lower, bounds[i].extent = from->dimensions[i].extent;
    signed char new_type = from->type;
    const void *derived = is_derived(type) ? derived_type_of(from, from_rank) : NULL;
    char *copy = allocate_bytes((size_t)(count * bytes));
    if (from_rank)
        pack(from, from_rank, copy, false, move);
    for (int64_t i = 0; i < count; i++) {
        if (!from_rank)
            move(copy + i * bytes, from->base, from);
        deepen(copy + i * bytes, from, FINAL_NONE);
    }
    if (to->base)
        visit_all(to, rank, destroy, flags & FINALISES ? finality_of(rank) : FINAL_NONE);
    if (is_new) {
        free(to->base);
        for (int i = 0; i < from_rank; i++)
            set_bounds(to, i, bounds[i].lower, bounds[i].extent);
        if (takes_type || !has_length)
            to->element_bytes = (size_t)bytes, to->type = new_type;
        if (derived && to->extra & HAS_ADDENDUM)
            *type_slot(to, rank) = derived;
        allocate(to, rank);
        if (by_parts)
            visit_all(to, rank, initialise, FINAL_NONE);
    }
    if (has_length)
        assign_text(to, rank, copy, bytes, (size_t)bytes);
    else
        pack(to, rank, copy, true, by_parts ? by_parts : move);
    free(copy);
}

/* The plugin adds the rank of the right side, whether that lies apart from the left, and what calls the
 * defined assignments of components. */
#define DEFINE_ASSIGNMENT(name, flags)                                                             \
    INLINED void MODEL(name, Descriptor *to, const Descriptor *from, SOURCE, int from_rank,        \
                       int is_apart, Move *by_parts) {                                             \
        assign(AS_KNOWN, to, from, from_rank, (flags) | (is_apart ? IS_APART : 0), by_parts);      \
    }

DEFINE_ASSIGNMENT(Assign, FINALISES)
DEFINE_ASSIGNMENT(AssignPolymorphic, FINALISES | TAKES_TYPE)

INLINED void MODEL(AssignExplicitLengthCharacter, Descriptor *to, const Descriptor *from, SOURCE,
                   int from_rank, int is_apart) {
    assign(AS_KNOWN, to, from, from_rank, KEEPS_LENGTH, NULL);
}

/* The left side holds nothing yet. */
INLINED void MODEL(AssignTemporary, Descriptor *to, const Descriptor *from, SOURCE, int from_rank,
                   int is_apart) {
    if (to->base)
        visit_all(to, rank_of(to, rank), initialise, FINAL_NONE);
    assign(AS_KNOWN, to, from, from_rank, (to->base ? 0 : TAKES_TYPE) | IS_APART, NULL);
}

/* A copy for a call shares the allocatable parts, which then go back with it. */

INLINED void MODEL(ShallowCopy, Descriptor *copy, const Descriptor *array, SOURCE) {
    rank = rank_of(array, rank);
    establish_like(copy, rank, array, rank, type);
    for (int i = 0; i < rank; i++)
        set_bounds(copy, i, 1, array->dimensions[i].extent);
    allocate(copy, rank);
    move_all(copy, rank, array, rank, move);
}

INLINED void MODEL(ShallowCopyDirect, const Descriptor *to, const Descriptor *from, SOURCE) {
    move_all(to, rank_of(to, rank), from, rank_of(to, rank), move);
}

INLINED void MODEL(CopyInAssign, Descriptor *copy, const Descriptor *array, SOURCE) {
    __ad_run_fortran_ShallowCopy(AS_KNOWN, copy, array, file, line);
    take_bounds(copy, array, rank_of(array, rank));
}

INLINED void MODEL(CopyOutAssign, Descriptor *array, Descriptor *copy, SOURCE) {
    if (array)
        move_all(array, rank_of(copy, rank), copy, rank_of(copy, rank), move);
    free(copy->base);
    copy->base = NULL;
}

INLINED void MODEL(Initialize, const Descriptor *object, SOURCE) {
    visit_all(object, rank_of(object, rank), initialise, FINAL_NONE);
}

INLINED void MODEL(Destroy, const Descriptor *object) {
    rank = rank_of(object, rank);
    if (object->base)
        visit_all(object, rank, destroy, finality_of(rank));
}

INLINED void MODEL(DestroyWithoutFinalization, const Descriptor *object) {
    if (object->base)
        visit_all(object, rank_of(object, rank), destroy, FINAL_NONE);
}

/* An array constructor of unknown length grows its array by doubling, and counts in the extent. */
typedef struct {
    Descriptor *array;
    int64_t count, room;
    bool takes_length;
} Constructor;

INLINED void MODEL(InitArrayConstructorVector, Constructor *own, Descriptor *array,
                   bool takes_length, SOURCE) {
    own->array = array, own->count = 0, own->takes_length = takes_length;
    own->room = array->base ? array->dimensions[0].extent : -1;
}

PART char *make_room(Constructor *own, int64_t more, Move *move) {
    Descriptor *array = own->array;
    int64_t bytes = (int64_t)array->element_bytes, count = own->count + more;
    if (count > own->room) {
        char *larger = allocate_bytes((size_t)(2 * count * bytes));
        for (int64_t i = 0; i < own->count; i++)
            move(larger + i * bytes, array->base + i * bytes, array);
        free(array->base);
        array->base = larger, own->room = 2 * count;
        array->dimensions[0] = (Dimension){1, 0, bytes};
    }
    if (count > array->dimensions[0].extent)
        array->dimensions[0].extent = count;
    own->count = count;
    return array->base + (count - more) * bytes;
}

INLINED void MODEL(PushArrayConstructorValue, Constructor *own, const Descriptor *from) {
    rank = rank_of(from, rank);
    if (own->takes_length && !own->count)
        own->array->element_bytes = from->element_bytes;
    int64_t count = count_of(from, rank), bytes = (int64_t)own->array->element_bytes;
    char *end = make_room(own, count, move);
    for (int64_t i = 0; i < count; i++) {
        if (is_text(type)) {
            Descriptor one = {end + i * bytes, (size_t)bytes, .type = from->type};
            assign_text(&one, 0, element_of(from, rank, i), 0, from->element_bytes);
        } else {
            move(end + i * bytes, element_of(from, rank, i), from);
            deepen(end + i * bytes, from, FINAL_NONE);
        }
    }
}

INLINED void MODEL(PushArrayConstructorSimpleScalar, Constructor *own, const char *from) {
    move(make_room(own, 1, move), from, own->array);
}
