/* What a loop touches: the bytes that one of its accesses covers, as formulas. */
#ifndef AD_ACCESS_FOOTPRINT_H
#define AD_ACCESS_FOOTPRINT_H

#include "ir/control.h"
#include "ir/scev.h"
#include "typeanalysis/types.h"

typedef struct {
    Scev stride, count;
} Repetition;

/* A run of bytes, repeated at strides, if the conditions hold. */
typedef struct {
    Scev start, bytes;
    VEC(Repetition) repetitions; /* the innermost first */
    Conditions conditions;
} Footprint;

typedef VEC(Footprint) Footprints;

typedef struct {
    Value access;
    Footprint footprint;
} Visit;

typedef VEC(Visit) Visits;

typedef struct {
    const Program *program;
    FunctionAnalyses *flow;
    const Loop *scope;  /* of which one iteration is looked at */
    const Loop *steady; /* the scope or a loop around it, during which nothing may change */
} Survey;

/* Over one iteration of the scope. False if the footprint is unknown or changes. */
bool find_footprint(const Survey *survey, Value write, Footprint *footprint);
/* Over a whole run of `steady`, whose parent is the scope, in terms that can be built before it. */
bool find_footprint_in_nest(const Survey *survey, Value access, Footprint *footprint);
/* The same if the nest does not end the program: good for comparing, but not for touching memory. */
bool find_footprint_unless_aborted(const Survey *survey, Value access, Footprint *footprint);
/* The one pointer from before the loop that `pointer` is computed from, or null. */
Value invariant_base(const Program *program, const Loop *loop, Value pointer);

/* `scale * index + constant` */
typedef struct {
    Value index; /* or null */
    int64_t scale, constant;
    int64_t stride;    /* any two of its values differ by a multiple of this */
    bool is_irregular; /* it has more terms than these */
} Offset;

/* Adds those of one getelementptr. */
void add_steps(Offset *offset, Value address);

bool repeat_alike(const Footprint *a, const Footprint *b);
bool stands_still(Repetition repetition);
/* Joins those that touch, such as the members of each element of an array. */
void join_footprints(const Survey *survey, Footprints *footprints);
bool footprint_covers(const Survey *survey, const Footprint *outer, const Footprint *inner);
/* Whether it is every byte that an allocation returned. */
bool footprint_fills(const Survey *survey, const Footprint *footprint, Value allocation);

#endif
