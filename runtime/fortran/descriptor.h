/* flang's descriptor of an array or a scalar: ISO_Fortran_binding.h's, and then perhaps its derived type. */
#ifndef AD_RUNTIME_FORTRAN_DESCRIPTOR_H
#define AD_RUNTIME_FORTRAN_DESCRIPTOR_H

#include <stddef.h>
#include <stdint.h>

enum { DESCRIPTOR_VERSION = 20240719, MOST_RANK = 15 };
enum { IS_POINTER = 1, IS_ALLOCATABLE = 2 }; /* attributes */
enum { HAS_ADDENDUM = 1 };                   /* in `extra` */

/* Other kinds have the codes between these. */
typedef int TypeCode;
enum {
    TYPE_UNKNOWN = 0, /* to the compiler */
    TYPE_INT8 = 7,
    TYPE_INT32 = 9,
    TYPE_INT64 = 10,
    TYPE_LOGICAL16 = 13,
    TYPE_LOGICAL64 = 15,
    TYPE_FLOAT = 27,
    TYPE_DOUBLE = 28,
    TYPE_FLOAT_COMPLEX = 34,
    TYPE_DOUBLE_COMPLEX = 35,
    TYPE_BOOL = 39,
    TYPE_CHAR = 40,
    TYPE_STRUCT = 42,
    TYPE_CHAR16 = 43,
};

typedef struct {
    int64_t lower, extent, stride; /* the last in bytes */
} Dimension;

typedef struct {
    char *base;
    size_t element_bytes;
    int version;
    unsigned char rank;
    signed char type;
    unsigned char attribute, extra;
    Dimension dimensions[];
} Descriptor;

/* Which final procedures apply to an element: the rank of its array is added to the second. */
enum { FINAL_NONE, FINAL_SCALAR };

/* What the plugin writes for each type. `deepen` gives a moved element allocatable parts of its own. `of` is a
 * descriptor of the element's type and length. */
typedef void Move(char *to, const char *from, const Descriptor *of);
typedef void Visit(char *element, const Descriptor *of, int finality);

#endif
