/* The intrinsics that only rearrange elements. Each makes a contiguous result, and finds the source of each of its
 * elements by counting in the order of Fortran. The rank that they are told is that of their source. */
#include "runtime/fortran/arrays.h"

PART void put(KNOWN, Descriptor *result, int64_t index, const Descriptor *from,
              const char *element) {
    char *place = result->base + index * (int64_t)result->element_bytes;
    move(place, element, from);
    deepen(place, from, FINAL_NONE);
}

PART void allocate_alike(Descriptor *result, const Descriptor *shape, int rank,
                         const Descriptor *like, int like_rank, int type) {
    establish_like(result, rank, like, like_rank, type);
    for (int i = 0; i < rank; i++)
        set_bounds(result, i, 1, shape->dimensions[i].extent);
    allocate(result, rank);
}

INLINED void MODEL(Reshape, Descriptor *result, const Descriptor *source, const Descriptor *shape,
                   const Descriptor *pad, const Descriptor *order, SOURCE) {
    rank = rank_of(source, rank);
    int own_rank = (int)shape->dimensions[0].extent;
    establish_like(result, own_rank, source, rank, type);
    for (int i = 0; i < own_rank; i++)
        set_bounds(result, i, 1, integer_at(shape, i));
    allocate(result, own_rank);
    for (int64_t i = 0, count = count_of(result, own_rank), given = count_of(source, rank);
         i < count; i++) {
        int64_t place = order ? 0 : i;
        for (int64_t k = 0, rest = i; order && k < own_rank; k++) {
            int dimension = (int)integer_at(order, k) - 1;
            place += rest % result->dimensions[dimension].extent * count_of(result, dimension);
            rest /= result->dimensions[dimension].extent;
        }
        if (i < given)
            put(AS_KNOWN, result, place, source, element_of(source, rank, i));
        else if (pad)
            put(AS_KNOWN, result, place, pad,
                element_of(pad, pad->rank, (i - given) % count_of(pad, pad->rank)));
    }
}

INLINED void MODEL(Transpose, Descriptor *result, const Descriptor *matrix, SOURCE) {
    Dimension rows = matrix->dimensions[0], columns = matrix->dimensions[1];
    establish_like(result, 2, matrix, 2, type);
    set_bounds(result, 0, 1, columns.extent);
    set_bounds(result, 1, 1, rows.extent);
    allocate(result, 2);
    for (int64_t i = 0; i < rows.extent; i++)
        for (int64_t j = 0; j < columns.extent; j++)
            put(AS_KNOWN, result, i * columns.extent + j, matrix,
                matrix->base + i * rows.stride + j * columns.stride);
}

INLINED void MODEL(Spread, Descriptor *result, const Descriptor *source, int dimension,
                   int64_t copies, SOURCE) {
    rank = rank_of(source, rank);
    establish_like(result, rank + 1, source, rank, type);
    for (int i = 0; i <= rank; i++)
        set_bounds(result, i, 1,
                   i == dimension - 1 ? copies : source->dimensions[i - (i >= dimension)].extent);
    allocate(result, rank + 1);
    int64_t inner = count_of(source, dimension - 1),
            outer = count_from(source, dimension - 1, rank);
    for (int64_t k = 0; k < outer; k++)
        for (int64_t j = 0; j < copies; j++)
            for (int64_t i = 0; i < inner; i++)
                put(AS_KNOWN, result, (k * copies + j) * inner + i, source,
                    element_of(source, rank, k * inner + i));
}

/* `shifts` is null where all lines have the one `shift`. */
PART void shift_lines(KNOWN, Descriptor *result, const Descriptor *source, int dimension,
                      const Descriptor *shifts, int64_t shift, bool is_circular,
                      const Descriptor *boundary) {
    rank = rank_of(source, rank);
    allocate_alike(result, source, rank, source, rank, type);
    int64_t inner = count_of(source, dimension - 1), outer = count_from(source, dimension, rank);
    int64_t length = source->dimensions[dimension - 1].extent;
    for (int64_t line = 0; length && line < outer * inner; line++) {
        int64_t first = line / inner * length * inner + line % inner;
        shift = shifts ? integer_at(shifts, line) : shift;
        int64_t start = is_circular ? (shift % length + length) % length : shift;
        for (int64_t j = 0; j < length; j++) {
            int64_t from = start + j - (is_circular && start + j >= length ? length : 0);
            int64_t place = first + j * inner;
            if (from >= 0 && from < length)
                put(AS_KNOWN, result, place, source,
                    element_of(source, rank, first + from * inner));
            else if (boundary)
                put(AS_KNOWN, result, place, boundary, element_of(boundary, boundary->rank, line));
            else
                __builtin_memset(result->base + place * (int64_t)result->element_bytes,
                                 type == TYPE_CHAR ? ' ' : 0, result->element_bytes);
        }
    }
}

INLINED void MODEL(Cshift, Descriptor *result, const Descriptor *source, const Descriptor *shifts,
                   int dimension, SOURCE) {
    shift_lines(AS_KNOWN, result, source, dimension, shifts, 0, true, NULL);
}

INLINED void MODEL(CshiftVector, Descriptor *result, const Descriptor *source, int64_t shift,
                   SOURCE) {
    shift_lines(AS_KNOWN, result, source, 1, NULL, shift, true, NULL);
}

INLINED void MODEL(Eoshift, Descriptor *result, const Descriptor *source, const Descriptor *shifts,
                   const Descriptor *boundary, int dimension, SOURCE) {
    shift_lines(AS_KNOWN, result, source, dimension, shifts, 0, false, boundary);
}

INLINED void MODEL(EoshiftVector, Descriptor *result, const Descriptor *source, int64_t shift,
                   const Descriptor *boundary, SOURCE) {
    shift_lines(AS_KNOWN, result, source, 1, NULL, shift, false, boundary);
}

INLINED void MODEL(Pack, Descriptor *result, const Descriptor *source, const Descriptor *mask,
                   const Descriptor *vector, SOURCE) {
    rank = rank_of(source, rank);
    int64_t count = count_of(source, rank), chosen = 0, next = 0;
    for (int64_t i = 0; i < count; i++)
        chosen += integer_at(mask, i) != 0;
    establish_like(result, 1, source, rank, type);
    set_bounds(result, 0, 1, vector ? vector->dimensions[0].extent : chosen);
    allocate(result, 1);
    for (int64_t i = 0; i < count; i++)
        if (integer_at(mask, i))
            put(AS_KNOWN, result, next++, source, element_of(source, rank, i));
    for (; vector && next < vector->dimensions[0].extent; next++)
        put(AS_KNOWN, result, next, vector, element_of(vector, 1, next));
}

INLINED void MODEL(Unpack, Descriptor *result, const Descriptor *vector, const Descriptor *mask,
                   const Descriptor *field, SOURCE) {
    allocate_alike(result, mask, mask->rank, vector, 1, type);
    for (int64_t i = 0, next = 0, count = count_of(mask, mask->rank); i < count; i++)
        if (integer_at(mask, i))
            put(AS_KNOWN, result, i, vector, element_of(vector, 1, next++));
        else
            put(AS_KNOWN, result, i, field, element_of(field, field->rank, i));
}

/* A negative count makes a scalar. */
INLINED void MODEL(TransferSize, Descriptor *result, const Descriptor *source,
                   const Descriptor *mold, SOURCE, int64_t count) {
    rank = rank_of(source, rank);
    establish_like(result, count >= 0, mold, mold->rank, TYPE_UNKNOWN);
    if (count >= 0)
        set_bounds(result, 0, 1, count);
    size_t given = (size_t)count_of(source, rank) * source->element_bytes;
    size_t wanted = set_strides(result, count >= 0);
    result->base = allocate_bytes(given > wanted ? given : wanted);
    pack(source, rank, result->base, false, move);
}

INLINED void MODEL(Transfer, Descriptor *result, const Descriptor *source, const Descriptor *mold,
                   SOURCE) {
    size_t given = (size_t)count_of(source, rank_of(source, rank)) * source->element_bytes;
    size_t each = mold->element_bytes;
    int64_t count = !mold->rank ? -1 : each ? (int64_t)((given + each - 1) / each) : 0;
    __ad_run_fortran_TransferSize(AS_KNOWN, result, source, mold, file, line, count);
}
