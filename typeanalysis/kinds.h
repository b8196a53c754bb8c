/* What bytes or an integer may hold, as a set. */
#ifndef AD_TYPEANALYSIS_KINDS_H
#define AD_TYPEANALYSIS_KINDS_H

#include "ir/ir.h"

typedef unsigned Kinds;

enum {
    KIND_INTEGER = 1 << 0,
    KIND_POINTER = 1 << 1,
    KIND_HALF = 1 << 2,
    KIND_BFLOAT = 1 << 3,
    KIND_FLOAT = 1 << 4,
    KIND_DOUBLE = 1 << 5,
    KIND_EXTENDED = 1 << 6,
    KIND_QUAD = 1 << 7,
    KIND_FRAGMENT = 1 << 8, /* bits that came from floats, but no longer line up as whole ones */
    KIND_UNKNOWN = 1 << 9,  /* the caller's bytes, of which no declaration speaks */
    KIND_CHARS = 1 << 10, /* from a `char` array, on their way back to the caller: char_arrays.c */

    KINDS_WHOLE_FLOATS =
        KIND_HALF | KIND_BFLOAT | KIND_FLOAT | KIND_DOUBLE | KIND_EXTENDED | KIND_QUAD,
    KINDS_FLOATING = KINDS_WHOLE_FLOATS | KIND_FRAGMENT,
};

Kinds kind_of_type(Type type);
static inline bool holds_pointers(Type type) { return kind_of_type(type) & KIND_POINTER; }
/* The floating type that `kinds` has as its only one, or null. */
Type sole_float_type(Context context, Kinds kinds);
/* Its stride in an array, or 0. */
int64_t sole_float_bytes(Kinds kinds);
/* Both pointers and floats: only run time can tell which. */
bool is_mixed(Kinds kinds);
const char *spell_kinds(Arena *arena, Kinds kinds);

#endif
