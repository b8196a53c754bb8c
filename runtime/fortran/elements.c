/* What works on one element of an intrinsic type, and the parts from which plugin/fortran/derived.c makes the same
 * for a derived type. */
#include "runtime/fortran/arrays.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define DEFINE_MOVE(name, Scalar, count)                                                           \
    INLINED void __ad_run_fortran_move_##name(char *to, const char *from, const Descriptor *of) {  \
        for (int i = 0; i < count; i++)                                                            \
            ((Scalar *)to)[i] = ((const Scalar *)from)[i];                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_MOVE(float, float, 1)
DEFINE_MOVE(double, double, 1)
DEFINE_MOVE(float_complex, float, 2)
DEFINE_MOVE(double_complex, double, 2)
DEFINE_MOVE(int32, int32_t, 1)
DEFINE_MOVE(int64, int64_t, 1)

INLINED void __ad_run_fortran_move_bytes(char *to, const char *from, const Descriptor *of) {
    __builtin_memcpy(to, from, of->element_bytes);
}

INLINED void __ad_run_fortran_leave(char *element, const Descriptor *of, int finality) {}

INLINED const void *__ad_run_fortran_type_of(const Descriptor *of) {
    return derived_type_of(of, of->rank);
}

/* For a component that is an array of `count` elements. */
INLINED void __ad_run_fortran_visit_each(char *first, int64_t count, int64_t bytes, Visit *visit,
                                         int finality) {
    for (int64_t i = 0; i < count; i++)
        visit(first + i * bytes, NULL, finality);
}

INLINED void __ad_run_fortran_assign_each(char *to, const char *from, Move *assign, int64_t count,
                                          int64_t bytes) {
    for (int64_t i = 0; i < count; i++)
        assign(to + i * bytes, from + i * bytes, NULL);
}

/* For one that is allocatable. */

INLINED void MODEL(assign_part, Descriptor *to, const Descriptor *from, Move *assign) {
    copy_descriptor(to, from, rank, type);
    if (!from->base)
        return;
    allocate(to, rank);
    visit_all(to, rank, initialise, FINAL_NONE);
    move_all(to, rank, from, rank, assign);
    free(from->base);
}

INLINED void MODEL(deepen_part, Descriptor *part) {
    char *shared = part->base;
    if (!shared)
        return;
    part->base = allocate_bytes((size_t)count_of(part, rank) * part->element_bytes);
    for (int64_t i = 0, count = count_of(part, rank); i < count; i++) {
        int64_t offset = i * (int64_t)part->element_bytes;
        move(part->base + offset, shared + offset, part);
        deepen(part->base + offset, part, FINAL_NONE);
    }
}

INLINED void MODEL(destroy_part, Descriptor *part, int finality) {
    if (!part->base)
        return;
    visit_all(part, rank, destroy, finality ? finality_of(rank) : FINAL_NONE);
    free(part->base);
    part->base = NULL;
}

INLINED void __ad_run_fortran_establish(Descriptor *part, int rank, int type, size_t element_bytes,
                                        int attribute, const void *derived, int has_addendum) {
    establish(part, rank, type, element_bytes, attribute);
    part->extra = has_addendum ? HAS_ADDENDUM : 0;
    if (has_addendum)
        *type_slot(part, rank) = derived;
}

/* For a defined assignment of the type `derived`, which an extension could override. */
INLINED void __ad_run_fortran_describe_side(Descriptor *side, char *element, size_t bytes,
                                            const void *derived, const Descriptor *of) {
    __ad_fail_if(
        of && __ad_run_fortran_type_of(of) != derived,
        "libad: error: a polymorphic component with a defined assignment holds an extension of its "
        "type\n"
        "  way out: give the type that has this component a defined assignment of its own");
    __ad_run_fortran_establish(side, 0, TYPE_STRUCT, bytes, IS_POINTER, derived, true);
    side->base = element;
}
