/* The arrays of an entry call. A section with gaps is copied for the call, as flang does for a plain one. */
#include "runtime/fortran/arrays.h"

/* An unallocated array has no descriptor. */
INLINED int64_t __ad_run_fortran_count(const Descriptor *array) {
    return array ? count_of(array, array->rank) : 0;
}

INLINED char *MODEL(open, const Descriptor *array, const char *refusal) {
    if (!array || is_contiguous(array, rank_of(array, rank)))
        return array ? array->base : NULL;
    __ad_fail_if(refusal != NULL, refusal);
    char *copy = allocate_bytes((size_t)__ad_run_fortran_count(array) * array->element_bytes);
    pack(array, rank_of(array, rank), copy, false, move);
    return copy;
}

/* A section of a constant may lie in memory that cannot be written. */
INLINED void MODEL(close, const Descriptor *array, char *copy) {
    if (!array || is_contiguous(array, rank_of(array, rank)))
        return;
    for (int64_t i = 0, count = __ad_run_fortran_count(array); i < count; i++) {
        char *own = element_of(array, rank_of(array, rank), i),
             *copied = copy + i * (int64_t)array->element_bytes;
        if (__builtin_memcmp(own, copied, array->element_bytes) != 0)
            move(own, copied, array);
    }
    free(copy);
}

INLINED int64_t __ad_run_fortran_bound(const Descriptor *array, int dimension, int is_extent) {
    return !array      ? !is_extent
           : is_extent ? array->dimensions[dimension].extent
                       : array->dimensions[dimension].lower;
}

INLINED void __ad_run_fortran_set_dimension(Descriptor *array, int dimension, int64_t lower,
                                            int64_t extent) {
    set_bounds(array, dimension, lower, extent);
    array->dimensions[dimension].stride =
        (int64_t)array->element_bytes * count_of(array, dimension);
}
