/* Where each bit of an integer comes from, for the integers that are computed from floats' bits. */
#ifndef AD_PLUGIN_PREPARE_PROVENANCE_H
#define AD_PLUGIN_PREPARE_PROVENANCE_H

#include "ir/map.h"
#include "ir/unit.h"

/* A float's sign, its exponent and this many leading bits of its mantissa are *coarse*: what depends
 * on them alone is a step function. The other bits are *fine*, and the first of those is the *lead*. */
enum { COARSE_BITS = 15, WIDEST_INTEGER = 64 };

typedef enum {
    BIT_ZERO,
    BIT_ONE,
    BIT_STEP,   /* follows from coarse bits, or from integers of which nothing is known */
    BIT_COPIED, /* is a bit of a float */
    BIT_MIXED,  /* follows from fine bits in some other way */
} BitKind;

/* A float within an integer: the operand of a bitcast, or one that was loaded, blended by a mask or
 * chosen by a phi. */
typedef struct {
    Value integer;
    Type type;
    int offset; /* the position of its last bit; negative if that has been shifted out */
} Source;

typedef struct {
    BitKind kind;
    Source source;   /* if copied; if mixed, one of the floats if that is known */
    int place;       /* which bit of the source, from 0 for the last */
    double rate;     /* 1, unless the run that it is in has been divided */
    bool is_altered; /* may differ from that bit, as in the source plus a constant */
} Bit;

typedef struct {
    int width;
    Bit at[WIDEST_INTEGER];
} Bits;

typedef struct {
    Arena *arena;
    Module module;
    Map float_type_of; /* for the integers that hold nothing but floats from the start */
    Set derived;       /* those, and all that is computed from them */
    Values integers;   /* the same, each after its operands */
    Map bits_of;
} Provenance;

Provenance find_provenance(Arena *arena, Value function);
/* Also of constants and unrelated integers, of up to WIDEST_INTEGER bits. */
Bits bits_of(const Provenance *provenance, Value integer);

/* step_functions.c: whether an integer, cast to a float, is piecewise constant. */
bool is_step_function(const Provenance *provenance, Value cast);

/* 0 for what is not followed: floats other than `float` and `double`, and wider integers. */
int float_width(Type type);
int integer_width(Value value);

bool is_computed(Value value); /* an integer, from integers of the same function */
bool is_mask(Value value);     /* and, or, xor */
bool is_choice(Value value);   /* a phi or a select */

static inline int lead_place(Type real) { return mantissa_bits(real) - COARSE_BITS - 1; }

static inline bool is_known(Bit bit) { return bit.kind == BIT_ZERO || bit.kind == BIT_ONE; }

static inline bool is_fine(Bit bit) {
    return bit.kind == BIT_MIXED ||
           (bit.kind == BIT_COPIED && bit.place <= lead_place(bit.source.type));
}

static inline bool is_lead(Bit bit) {
    return bit.kind == BIT_COPIED && bit.place == lead_place(bit.source.type);
}

static inline bool is_same_source(Source a, Source b) {
    return a.integer == b.integer && a.type == b.type && a.offset == b.offset;
}

/* Whether `upper` is the bit of the same float that lies `distance` above `lower`. */
static inline bool lies_above(Bit upper, Bit lower, int distance) {
    return upper.kind == BIT_COPIED && lower.kind == BIT_COPIED &&
           is_same_source(upper.source, lower.source) && upper.place == lower.place + distance &&
           upper.rate == lower.rate;
}

#endif
