/* What a function that stays a call does to the memory behind a parameter or a global. */
#ifndef AD_PLUGIN_SESSION_REACH_H
#define AD_PLUGIN_SESSION_REACH_H

#include "ir/unit.h"

typedef struct {
    bool writes, writes_floats; /* somewhere in all that it leads to; bytes may be floats */
    bool is_lost;               /* unknown code is given the memory */
    Values releases;            /* calls that free a pointer which lies in that very memory */
} Reach;

/* A clone with its callees inlined and its variables in registers, or null if the body is not known.
 * The caller deletes it. */
Value flat_clone(Arena *arena, Value function);
/* `start` is a parameter of that clone, or a global. */
Reach reach_in(Arena *arena, Value clone, Value start);

#endif
