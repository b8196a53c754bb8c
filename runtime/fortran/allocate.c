/* Allocatables, pointers, and what is asked of a descriptor. */
#include "runtime/fortran/arrays.h"

/* The values of STAT=, from flang's ISO_Fortran_binding.h. */
enum { IS_NULL = 11, IS_NOT_NULL = 12, NO_ROOM = 19 };
enum { INTEGER, UNSIGNED, REAL, COMPLEX, CHARACTER, LOGICAL }; /* flang's categories of types */

#define STATUS bool has_status, const Descriptor *message, SOURCE

PART int with_status(int status, bool has_status) {
    __ad_fail_if(status && !has_status,
                 "libad: error: an ALLOCATE or a DEALLOCATE has failed inside a derivative\n"
                 "  way out: run the plain program, which says where, or add STAT=");
    return status;
}

/* flang checks a word after a pointer's elements before it frees them. The analyses need not know of it. */
void __ad_fortran_seal(char *base, size_t bytes) {
    *(uintptr_t *)(base + bytes) = ~(uintptr_t)base;
}

PART int allocate_anew(Descriptor *array, int rank, bool is_pointer) {
    if (array->base && !is_pointer)
        return IS_NOT_NULL;
    size_t bytes = (set_strides(array, rank) + sizeof(uintptr_t) - 1) & -sizeof(uintptr_t);
    array->base = malloc(bytes + sizeof(uintptr_t));
    if (array->base && is_pointer)
        __ad_fortran_seal(array->base, bytes);
    return array->base ? 0 : NO_ROOM;
}

PART int allocate_default(KNOWN, Descriptor *array, bool is_pointer) {
    rank = rank_of(array, rank);
    int status = allocate_anew(array, rank, is_pointer);
    if (!status)
        visit_all(array, rank, initialise, FINAL_NONE);
    return status;
}

PART int allocate_copy(KNOWN, Descriptor *array, const Descriptor *source, int source_rank,
                       bool is_pointer) {
    rank = rank_of(array, rank);
    int status = allocate_anew(array, rank, is_pointer);
    if (status)
        return status;
    move_all(array, rank, source, rank_of(source, source_rank), move);
    visit_all(array, rank, deepen, FINAL_NONE);
    return 0;
}

PART int deallocate(KNOWN, Descriptor *array, bool finalises) {
    if (!array->base)
        return IS_NULL;
    rank = rank_of(array, rank);
    visit_all(array, rank, destroy, finalises ? finality_of(rank) : FINAL_NONE);
    free(array->base);
    array->base = NULL;
    return 0;
}

/* The size of a derived type follows two descriptors in its table. */
PART size_t bytes_of_type(const void *derived) {
    return *(const size_t *)((const char *)derived + 2 * sizeof(Descriptor) + sizeof(Dimension) +
                             2 * sizeof(void *));
}

/* A polymorphic variable without a value has its declared type. */
PART void reset_type(Descriptor *array, int rank, const void *declared) {
    if (!(array->extra & HAS_ADDENDUM))
        return;
    *type_slot(array, rank_of(array, rank)) = declared;
    array->type = declared ? TYPE_STRUCT : -1;
    array->element_bytes = declared ? bytes_of_type(declared) : array->element_bytes;
}

PART void establish_derived(Descriptor *array, const void *derived, int rank, int attribute) {
    establish(array, rank, TYPE_STRUCT, bytes_of_type(derived), attribute);
    array->extra = HAS_ADDENDUM;
    *type_slot(array, rank) = derived;
}

PART void establish_intrinsic(Descriptor *array, int category, int kind, int rank, int attribute) {
    int doublings = __builtin_ctz((unsigned)kind);
    int type = category == REAL      ? (kind == 4 ? TYPE_FLOAT : TYPE_DOUBLE)
               : category == COMPLEX ? (kind == 4 ? TYPE_FLOAT_COMPLEX : TYPE_DOUBLE_COMPLEX)
               : category == LOGICAL ? (kind == 1 ? TYPE_BOOL : TYPE_LOGICAL16 - 1 + doublings)
                                     : TYPE_INT8 + doublings;
    establish(array, rank, type, (size_t)kind * (category == COMPLEX ? 2 : 1), attribute);
}

PART void establish_text(Descriptor *array, int64_t length, int kind, int rank, int attribute) {
    establish(array, rank, kind == 1 ? TYPE_CHAR : TYPE_CHAR16 + kind / 4,
              (size_t)(length > 0 ? length * kind : 0), attribute);
}

PART void apply_mold(Descriptor *array, const Descriptor *mold, int rank, int mold_rank, int type) {
    if (mold->type == TYPE_STRUCT)
        array->extra |= HAS_ADDENDUM;
    take_type(array, rank, mold, mold_rank, type);
    for (int i = 0; i < mold_rank; i++)
        set_bounds(array, i, mold->dimensions[i].lower, mold->dimensions[i].extent);
}

/* Allocatables and pointers differ in their attribute, and in that a pointer may be allocated again. */
#define DEFINE_BOTH(Kind, is_pointer)                                                              \
    INLINED void MODEL(Kind##SetBounds, Descriptor *array, int dimension, int64_t lower,           \
                       int64_t upper) {                                                            \
        if ((is_pointer) || !array->base)                                                          \
            set_bounds(array, dimension, lower, upper - lower + 1);                                \
    }                                                                                              \
                                                                                                   \
    INLINED void MODEL(Kind##ApplyMold, Descriptor *array, const Descriptor *mold, int own_rank,   \
                       int mold_rank, int is_apart) {                                              \
        if ((is_pointer) || !array->base)                                                          \
            apply_mold(array, mold, own_rank, rank_of(mold, mold_rank), type);                     \
    }                                                                                              \
                                                                                                   \
    INLINED int MODEL(Kind##AllocateSource, Descriptor *array, const Descriptor *source, STATUS,   \
                      int source_rank, int is_apart) {                                             \
        return with_status(allocate_copy(AS_KNOWN, array, source, source_rank, is_pointer),        \
                           has_status);                                                            \
    }                                                                                              \
                                                                                                   \
    INLINED int MODEL(Kind##Deallocate, Descriptor *array, STATUS) {                               \
        return with_status(deallocate(AS_KNOWN, array, true), has_status);                         \
    }                                                                                              \
                                                                                                   \
    INLINED int MODEL(Kind##DeallocatePolymorphic, Descriptor *array, const void *declared,        \
                      STATUS) {                                                                    \
        int status = deallocate(AS_KNOWN, array, true);                                            \
        reset_type(array, rank, declared);                                                         \
        return with_status(status, has_status);                                                    \
    }

DEFINE_BOTH(Allocatable, false)
DEFINE_BOTH(Pointer, true)

INLINED int MODEL(AllocatableAllocate, Descriptor *array, int64_t *queue, STATUS, void *copier) {
    return with_status(allocate_default(AS_KNOWN, array, false), has_status);
}

INLINED int MODEL(PointerAllocate, Descriptor *array, STATUS, void *copier) {
    return with_status(allocate_default(AS_KNOWN, array, true), has_status);
}

INLINED void MODEL(AllocatableDeallocateNoFinal, Descriptor *array, SOURCE) {
    with_status(deallocate(AS_KNOWN, array, false), false);
}

#define DEFINE_STARTS(prefix, suffix, attribute, is_wanted)                                        \
    INLINED void MODEL(prefix##Intrinsic##suffix, Descriptor *array, int category, int kind,       \
                       int own_rank, int corank) {                                                 \
        if (is_wanted)                                                                             \
            establish_intrinsic(array, category, kind, own_rank, attribute);                       \
    }                                                                                              \
                                                                                                   \
    INLINED void MODEL(prefix##Character##suffix, Descriptor *array, int64_t length, int kind,     \
                       int own_rank, int corank) {                                                 \
        if (is_wanted)                                                                             \
            establish_text(array, length, kind, own_rank, attribute);                              \
    }                                                                                              \
                                                                                                   \
    INLINED void MODEL(prefix##Derived##suffix, Descriptor *array, const void *derived,            \
                       int own_rank, int corank) {                                                 \
        if (is_wanted)                                                                             \
            establish_derived(array, derived, own_rank, attribute);                                \
    }

DEFINE_STARTS(AllocatableInit, , IS_ALLOCATABLE, true)
DEFINE_STARTS(AllocatableInit, ForAllocate, IS_ALLOCATABLE, !array->base)
DEFINE_STARTS(PointerNullify, , IS_POINTER, true)

INLINED int MODEL(MoveAlloc, Descriptor *to, Descriptor *from, const void *declared, STATUS) {
    deallocate(AS_KNOWN, to, true);
    if (!from->base)
        return 0;
    point_at(to, from, rank_of(to, rank), type);
    from->base = NULL;
    if (declared)
        reset_type(from, rank, declared);
    return 0;
}

INLINED void MODEL(PointerAssociateScalar, Descriptor *pointer, char *target) {
    pointer->base = target;
}

INLINED void MODEL(PointerAssociate, Descriptor *pointer, const Descriptor *target) {
    point_at(pointer, target, rank_of(target, rank), type);
}

INLINED void MODEL(PointerAssociateLowerBounds, Descriptor *pointer, const Descriptor *target,
                   const Descriptor *lower) {
    rank = rank_of(target, rank);
    point_at(pointer, target, rank, type);
    for (int i = 0; i < rank; i++)
        set_bounds(pointer, i, integer_at(lower, i), pointer->dimensions[i].extent);
}

INLINED void MODEL(PointerAssociateRemappingMonomorphic, Descriptor *pointer,
                   const Descriptor *target, const Descriptor *bounds, SOURCE) {
    int64_t stride = target->dimensions[0].stride;
    pointer->base = target->base;
    for (int i = 0; i < pointer->rank; stride *= pointer->dimensions[i++].extent) {
        int64_t lower = integer_at(bounds, 2 * (int64_t)i);
        set_bounds(pointer, i, lower, integer_at(bounds, 2 * i + 1) - lower + 1);
        pointer->dimensions[i].stride = stride;
    }
}

INLINED void MODEL(PointerAssociateRemapping, Descriptor *pointer, const Descriptor *target,
                   const Descriptor *bounds, SOURCE) {
    take_type(pointer, pointer->rank, target, target->rank, type);
    __ad_run_fortran_PointerAssociateRemappingMonomorphic(AS_KNOWN, pointer, target, bounds, file,
                                                          line);
}

/* Passes an array of an assumed rank on. The lower bounds are kept, or set to 1, or to 0. */
INLINED void MODEL(CopyAndUpdateDescriptor, Descriptor *to, const Descriptor *from,
                   const void *derived, unsigned char attribute, int lower) {
    rank = rank_of(from, rank);
    copy_descriptor(to, from, rank, type);
    to->attribute = attribute;
    if (derived)
        reset_type(to, rank, derived);
    for (int i = 0; lower && i < rank; i++)
        to->dimensions[i].lower = lower == 1;
}

INLINED bool MODEL(IsContiguous, const Descriptor *array) {
    return is_contiguous(array, rank_of(array, rank));
}

INLINED int64_t MODEL(Size, const Descriptor *array, SOURCE) {
    return count_of(array, rank_of(array, rank));
}

INLINED int64_t MODEL(SizeDim, const Descriptor *array, int dimension, SOURCE) {
    return array->dimensions[dimension - 1].extent;
}

INLINED int64_t MODEL(LboundDim, const Descriptor *array, int dimension, SOURCE) {
    return array->dimensions[dimension - 1].lower;
}

INLINED bool MODEL(SameTypeAs, const Descriptor *a, const Descriptor *b) {
    return a->type == b->type && derived_type_of(a, a->rank) == derived_type_of(b, b->rank);
}

void *__ad_stop_pointer(void *pointer);

/* Follows a call without a derivative that has allocated its result. The program gets a copy of its own. */
INLINED void __ad_run_fortran_adopt(Descriptor *result, const Descriptor *foreign, int rank) {
    rank = rank_of(foreign, rank);
    establish(result, rank, foreign->type, foreign->element_bytes, IS_ALLOCATABLE);
    for (int i = 0; i < rank; i++)
        set_bounds(result, i, 1, foreign->dimensions[i].extent);
    size_t bytes = set_strides(result, rank);
    char *elements = __ad_stop_pointer(foreign->base);
    result->base = __builtin_memcpy(allocate_bytes(bytes), elements, bytes);
    free(elements);
}
