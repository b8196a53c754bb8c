/* Where the floats and the pointers lie in the bytes that a copy or a fill covers. */
#ifndef AD_TYPEANALYSIS_LAYOUT_H
#define AD_TYPEANALYSIS_LAYOUT_H

#include "typeanalysis/types.h"

/* Scalars at `offset`, `offset + step` and so on, as long as they end by `end` and by the size. */
typedef struct {
    int64_t offset, step, end, unit;
    Kinds kinds;
} Run;

typedef struct {
    VEC(Run) runs;           /* of floats, pointers, both, or whole `char` arrays; all apart */
    bool is_clear;           /* false if floats of different sizes, or cut ones, may share bytes */
    bool has_unknown;        /* some bytes are the caller's, and nothing tells what they hold */
    bool has_guesses;        /* or only how they are used at some time */
    bool presumes_alignment; /* the range is taken to start where a scalar does */
} Layout;

/* `instruction` is a copy, a fill, or an allocation that fills. Collapsed memory says nothing. */
Layout layout_of(const TypeFacts *types, Value instruction);
Layout layout_of_global(const TypeFacts *types, Object *global);

#endif
