/* What comes from a file or by chance is constant. flang writes it into a buffer, from which it is assigned, so the
 * analyses see which numbers it replaces. */
#include "runtime/fortran/arrays.h"

bool _FortranAioInputDescriptor(void *statement, const Descriptor *array);
void _FortranARandomNumber(const Descriptor *array, SOURCE);

/* Without a statement, the numbers are drawn. */
bool __ad_once_fortran_fill(void *statement, const Descriptor *like, char *buffer) {
    _Alignas(Descriptor) char room[sizeof(Descriptor) + (MOST_RANK + 1) * sizeof(Dimension)];
    Descriptor *packed = (Descriptor *)room;
    __builtin_memcpy(packed, like, sizeof *like + like->rank * sizeof(Dimension));
    take_type(packed, like->rank, like, like->rank, TYPE_UNKNOWN);
    set_strides(packed, like->rank);
    packed->base = buffer;
    if (statement)
        return _FortranAioInputDescriptor(statement, packed);
    _FortranARandomNumber(packed, NULL, 0);
    return true;
}

float __ad_stoppedf(float value);
double __ad_stopped(double value);

/* An item that the input leaves out keeps its value. */
INLINED bool MODEL(ioInputDescriptor, void *statement, const Descriptor *array) {
    rank = rank_of(array, rank);
    size_t bytes = (size_t)count_of(array, rank) * array->element_bytes;
    char *buffer = allocate_bytes(bytes), *old = allocate_bytes(bytes);
    pack(array, rank, old, false, move);
    if (type == TYPE_DOUBLE || type == TYPE_DOUBLE_COMPLEX)
        for (size_t i = 0; i < bytes / sizeof(double); i++)
            ((double *)buffer)[i] = __ad_stopped(((double *)old)[i]);
    else if (type == TYPE_FLOAT || type == TYPE_FLOAT_COMPLEX)
        for (size_t i = 0; i < bytes / sizeof(float); i++)
            ((float *)buffer)[i] = __ad_stoppedf(((float *)old)[i]);
    else
        __builtin_memcpy(buffer, old, bytes);
    bool succeeds = __ad_once_fortran_fill(statement, array, buffer);
    pack(array, rank, buffer, true, move);
    free(buffer);
    free(old);
    return succeeds;
}

INLINED void MODEL(RandomNumber, const Descriptor *array, SOURCE) {
    __ad_run_fortran_ioInputDescriptor(AS_KNOWN, NULL, array);
}

bool _FortranAioInputReal32(void *statement, float *number);
bool _FortranAioInputReal64(void *statement, double *number);

bool __ad_model__FortranAioInputReal32(void *statement, float *number) {
    float read = __ad_stoppedf(*number);
    bool succeeds = _FortranAioInputReal32(statement, &read);
    *number = read;
    return succeeds;
}

bool __ad_model__FortranAioInputReal64(void *statement, double *number) {
    double read = __ad_stopped(*number);
    bool succeeds = _FortranAioInputReal64(statement, &read);
    *number = read;
    return succeeds;
}
