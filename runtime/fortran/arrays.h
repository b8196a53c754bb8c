/* The models of flang's runtime are differentiated like the user's own code. Each first takes what the plugin knows
 * of its arrays: the rank or -1, the type's code or 0, and the functions that work on one element. Those are
 * constants once it is inlined, so numbers move by their own type, in loops of a known depth. */
#ifndef AD_RUNTIME_FORTRAN_ARRAYS_H
#define AD_RUNTIME_FORTRAN_ARRAYS_H

#include "runtime/failure.h"
#include "runtime/fortran/descriptor.h"

#include <stdbool.h>
#include <stdlib.h>

/* Models take the arguments of their call, whether they need them or not. */
#pragma clang diagnostic ignored "-Wunused-parameter"

#define KNOWN int rank, int type, Move *move, Visit *deepen, Visit *destroy, Visit *initialise
#define AS_KNOWN rank, type, move, deepen, destroy, initialise
#define MODEL(name, ...) __ad_run_fortran_##name(KNOWN, __VA_ARGS__)
#define SOURCE const char *file, int line

#define PART INLINED static inline

PART int rank_of(const Descriptor *array, int known) { return known < 0 ? array->rank : known; }

PART int64_t count_from(const Descriptor *array, int first, int rank) {
    int64_t count = 1;
    for (int i = first; i < rank; i++)
        count *= array->dimensions[i].extent;
    return count;
}

PART int64_t count_of(const Descriptor *array, int rank) { return count_from(array, 0, rank); }

/* Counts the elements that differ from dimension `first` on, in the order of Fortran. */
PART int64_t offset_from(const Descriptor *array, int first, int rank, int64_t index) {
    int64_t offset = 0;
    for (int i = first; i + 1 < rank; i++) {
        offset += index % array->dimensions[i].extent * array->dimensions[i].stride;
        index /= array->dimensions[i].extent;
    }
    return rank > first ? offset + index * array->dimensions[rank - 1].stride : 0;
}

PART char *element_of(const Descriptor *array, int rank, int64_t index) {
    return array->base + offset_from(array, 0, rank, index);
}

/* Along the first dimension. */
typedef struct {
    char *start;
    int64_t length, stride;
} Column;

PART Column column_of(const Descriptor *array, int rank, int64_t index) {
    return rank ? (Column){array->base + offset_from(array, 1, rank, index),
                           array->dimensions[0].extent, array->dimensions[0].stride}
                : (Column){array->base, 1, 0};
}

PART bool is_contiguous(const Descriptor *array, int rank) {
    int64_t bytes = (int64_t)array->element_bytes;
    bool has_gap = false;
    for (int i = 0; i < rank; bytes *= array->dimensions[i++].extent)
        has_gap |= array->dimensions[i].stride != bytes && array->dimensions[i].extent != 1;
    return !has_gap || !bytes;
}

PART const void **type_slot(const Descriptor *array, int rank) {
    return (const void **)&array->dimensions[rank];
}

PART const void *derived_type_of(const Descriptor *array, int rank) {
    return array->extra & HAS_ADDENDUM ? *type_slot(array, rank) : NULL;
}

PART void set_bounds(Descriptor *array, int dimension, int64_t lower, int64_t extent) {
    array->dimensions[dimension].lower = extent > 0 ? lower : 1;
    array->dimensions[dimension].extent = extent > 0 ? extent : 0;
}

/* Returns the size of all elements. */
PART size_t set_strides(Descriptor *array, int rank) {
    int64_t bytes = (int64_t)array->element_bytes;
    for (int i = 0; i < rank; bytes *= array->dimensions[i++].extent)
        array->dimensions[i].stride = bytes;
    return (size_t)bytes;
}

PART char *allocate_bytes(size_t bytes) {
    char *memory = malloc(bytes ? bytes : 1);
    __ad_fail_if(!memory, "libad: error: no memory for an array of Fortran's\n"
                          "  way out: give the program more memory");
    return memory;
}

PART void allocate(Descriptor *array, int rank) {
    array->base = allocate_bytes(set_strides(array, rank));
}

/* Gives `to` the type of `from`. It has room for a derived type if `from` has one. */
PART void take_type(Descriptor *to, int rank, const Descriptor *from, int from_rank, int type) {
    to->element_bytes = from->element_bytes;
    to->type = from->type;
    if ((!type || type == TYPE_STRUCT) && to->extra & HAS_ADDENDUM)
        *type_slot(to, rank) = derived_type_of(from, from_rank);
}

PART void establish(Descriptor *array, int rank, int type, size_t element_bytes, int attribute) {
    array->base = NULL;
    array->element_bytes = element_bytes;
    array->version = DESCRIPTOR_VERSION;
    array->rank = (unsigned char)rank;
    array->type = (signed char)type;
    array->attribute = (unsigned char)attribute;
    array->extra = 0;
}

PART void point_at(Descriptor *to, const Descriptor *from, int rank, int type) {
    to->base = from->base;
    take_type(to, rank, from, rank, type);
    for (int i = 0; i < rank; i++) {
        to->dimensions[i].lower = from->dimensions[i].lower;
        to->dimensions[i].extent = from->dimensions[i].extent;
        to->dimensions[i].stride = from->dimensions[i].stride;
    }
}

PART void copy_descriptor(Descriptor *to, const Descriptor *from, int rank, int type) {
    establish(to, rank, from->type, from->element_bytes, from->attribute);
    to->extra = from->extra;
    point_at(to, from, rank, type);
}

/* A result of the runtime's, with elements like those of `like`. */
PART void establish_like(Descriptor *result, int rank, const Descriptor *like, int like_rank,
                         int type) {
    establish(result, rank, like->type, like->element_bytes, IS_ALLOCATABLE);
    result->extra = like->type == TYPE_STRUCT ? HAS_ADDENDUM : 0;
    take_type(result, rank, like, like_rank, type);
}

/* Element `index` of an array of integers or logicals of any kind. A scalar serves for all. */
PART int64_t integer_at(const Descriptor *array, int64_t index) {
    const char *element = element_of(array, array->rank, index);
    size_t bytes = array->element_bytes;
    return bytes == 1   ? *(const int8_t *)element
           : bytes == 2 ? *(const int16_t *)element
           : bytes == 4 ? *(const int32_t *)element
                        : *(const int64_t *)element;
}

PART void visit_all(const Descriptor *array, int rank, Visit *visit, int finality) {
    for (int64_t i = 0, count = count_of(array, rank); i < count; i++)
        visit(element_of(array, rank, i), array, finality);
}

PART int finality_of(int rank) { return FINAL_SCALAR + rank; }

/* Both have one shape, or `from` is a scalar. */
PART void move_all(const Descriptor *to, int rank, const Descriptor *from, int from_rank,
                   Move *move) {
    for (int64_t j = 0, columns = count_from(to, 1, rank); j < columns; j++) {
        Column target = column_of(to, rank, j), source = column_of(from, from_rank, j);
        for (int64_t i = 0; i < target.length; i++)
            move(target.start + i * target.stride, source.start + i * source.stride, from);
    }
}

/* Moves each element of an array to its place in contiguous memory, or from there. */
PART void pack(const Descriptor *array, int rank, char *packed, bool is_unpacking, Move *move) {
    for (int64_t j = 0, columns = count_from(array, 1, rank); j < columns; j++) {
        Column own = column_of(array, rank, j);
        for (int64_t i = 0; i < own.length; i++) {
            char *place = packed + (j * own.length + i) * (int64_t)array->element_bytes;
            char *element = own.start + i * own.stride;
            move(is_unpacking ? element : place, is_unpacking ? place : element, array);
        }
    }
}

#endif
