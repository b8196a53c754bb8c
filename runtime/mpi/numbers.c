/* Packed numbers, for each floating type.
 *
 * A rank that reads back what it received in constant memory cannot tell whether the sender's
 * numbers were active. It answers with *poison*, a NaN that survives sums, and the sender tells. */
#include "runtime/mpi/state.h"

#define POISON __builtin_nanf("0x2ad2ad")

static bool is_poison(float number) {
    union {
        float number;
        uint32_t bits;
    } given = {number}, poison = {POISON};
    return given.bits << 1 == poison.bits << 1;
}

#define REAL float
#define KIND FLOATS
#define SINGLE MPI_FLOAT
#define PAIR MPI_FLOAT_INT
#define NAMED(name) float_##name
#include "runtime/mpi/numbers.inc"

#define REAL double
#define KIND DOUBLES
#define SINGLE MPI_DOUBLE
#define PAIR MPI_DOUBLE_INT
#define NAMED(name) double_##name
#include "runtime/mpi/numbers.inc"

#define REAL long double
#define KIND LONG_DOUBLES
#define SINGLE MPI_LONG_DOUBLE
#define PAIR MPI_LONG_DOUBLE_INT
#define NAMED(name) long_double_##name
#include "runtime/mpi/numbers.inc"

const Arithmetic *__ad_mpi_widest(Contents contents) {
    return contents & LONG_DOUBLES ? &long_double_arithmetic
           : contents & DOUBLES    ? &double_arithmetic
           : contents & FLOATS     ? &float_arithmetic
                                   : NULL;
}

/* Types must match between ranks, so all come to the same answer without a word. Only the `w` forms let
 * each pair of ranks have its own. */
const Arithmetic *__ad_mpi_arithmetic(const Message *message) {
    if (message->has_unknown_op)
        return NULL;
    return __ad_mpi_widest(message->has_many_types ? DOUBLES
                                                   : message->sides[INPUT].layout.contents |
                                                         message->sides[OUTPUT].layout.contents);
}
