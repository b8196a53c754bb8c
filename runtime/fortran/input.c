/* What comes from a file or by chance is constant. flang writes it into a buffer, from which it is assigned, so the
 * analyses see which numbers it replaces. A real number that the input leaves out keeps its value and its derivative:
 * its place in the buffer still has all bits set. */
#include "runtime/fortran/arrays.h"

bool _FortranAioInputDescriptor(void *statement, const Descriptor *array);
bool _FortranAioInputDerivedType(void *statement, const Descriptor *array, const void *procedures);
void _FortranARandomNumber(const Descriptor *array, SOURCE);
Move __ad_run_fortran_move_bytes;

PART bool is_single(int type) { return type == TYPE_FLOAT || type == TYPE_FLOAT_COMPLEX; }
PART bool is_double(int type) { return type == TYPE_DOUBLE || type == TYPE_DOUBLE_COMPLEX; }

/* Without a statement, the numbers are drawn. */
bool __ad_once_fortran_fill(void *statement, const Descriptor *like, char *buffer, int type,
                            const void *procedures) {
    _Alignas(Descriptor) char room[sizeof(Descriptor) + (MOST_RANK + 1) * sizeof(Dimension)];
    Descriptor *packed = (Descriptor *)room;
    copy_descriptor(packed, like, like->rank, TYPE_UNKNOWN);
    size_t bytes = set_strides(packed, like->rank);
    packed->base = buffer;
    if (is_single(type) || is_double(type))
        __builtin_memset(buffer, -1, bytes);
    else
        pack(like, like->rank, buffer, false, __ad_run_fortran_move_bytes);
    if (!statement)
        _FortranARandomNumber(packed, NULL, 0);
    return !statement ||
           (like->type == TYPE_STRUCT ? _FortranAioInputDerivedType(statement, packed, procedures)
                                      : _FortranAioInputDescriptor(statement, packed));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DEFINE_TAKE(Real, Bits)                                                                    \
    PART void take_##Real(const Descriptor *array, int rank, const Real *next, int parts) {        \
        for (int64_t i = 0, count = count_of(array, rank); i < count; i++)                         \
            for (int k = 0; k < parts; k++, next++)                                                \
                if (*next == *next || *(const Bits *)next != -1)                                   \
                    ((Real *)element_of(array, rank, i))[k] = *next;                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_TAKE(float, int32_t)
DEFINE_TAKE(double, int64_t)

INLINED bool MODEL(ioInputDerivedType, void *statement, const Descriptor *array,
                   const void *procedures) {
    rank = rank_of(array, rank);
    char *buffer = allocate_bytes((size_t)count_of(array, rank) * array->element_bytes);
    bool succeeds = __ad_once_fortran_fill(statement, array, buffer, type, procedures);
    int parts = type >= TYPE_FLOAT_COMPLEX ? 2 : 1;
    if (is_single(type))
        take_float(array, rank, (float *)buffer, parts);
    else if (is_double(type))
        take_double(array, rank, (double *)buffer, parts);
    else
        pack(array, rank, buffer, true, move);
    free(buffer);
    return succeeds;
}

INLINED bool MODEL(ioInputDescriptor, void *statement, const Descriptor *array) {
    return __ad_run_fortran_ioInputDerivedType(AS_KNOWN, statement, array, NULL);
}

INLINED void MODEL(RandomNumber, const Descriptor *array, SOURCE) {
    __ad_run_fortran_ioInputDescriptor(AS_KNOWN, NULL, array);
}

#define DEFINE_INPUT(name, code, bytes)                                                            \
    INLINED bool MODEL(ioInput##name, void *statement, char *number) {                             \
        Descriptor one = {number, bytes, DESCRIPTOR_VERSION, .type = (code)};                      \
        return __ad_run_fortran_ioInputDescriptor(0, code, move, deepen, destroy, initialise,      \
                                                  statement, &one);                                \
    }

DEFINE_INPUT(Real32, TYPE_FLOAT, 4)
DEFINE_INPUT(Real64, TYPE_DOUBLE, 8)
DEFINE_INPUT(Complex32, TYPE_FLOAT_COMPLEX, 8)
DEFINE_INPUT(Complex64, TYPE_DOUBLE_COMPLEX, 16)
