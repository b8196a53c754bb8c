/* What a call that stays a call touches. Three sources tell, the first that knows: the words that the call
 * carries, its callee's description, and LLVM's attributes. What none tells may be anything. Where the
 * callee has a body, `effects_of` and `reach_in` narrow that "anything" down. */
#ifndef AD_TYPEANALYSIS_EFFECTS_H
#define AD_TYPEANALYSIS_EFFECTS_H

#include "rules/callee.h"

/* Each includes those before it. */
typedef enum {
    TOUCHES_NOTHING,
    TOUCHES_DESCRIBED, /* of the program's memory, only what `argument_use` says */
    TOUCHES_ARGUMENTS, /* all that they reach, but it keeps nothing: assembly, an unknown intrinsic */
    TOUCHES_ANYTHING, /* globals too, and what it has kept from before */
} Touches;

Touches callee_touches(const Callee *callee);
/* Any instruction but a call touches what its operands reach. */
Touches call_touches(const Program *program, Value instruction);
LibraryArgument argument_use(const Program *program, Value call, unsigned index);
/* Whether it may, which is so of each pointer that unknown code is given. */
bool writes_through(const Program *program, Value call, unsigned index);

/* Whether a call of the C library or the runtime gives the same again, and does nothing else. */
bool is_repeatable_call(const Program *program, Value call);
/* The bytes behind its first argument that such a call keeps its state in, or 0. */
int64_t state_bytes_of(const Program *program, Value call);

/* The summary of some functions' bodies, and of all that they call. */
typedef struct {
    Values read, written; /* the global variables that it uses by name */
    bool writes_through_pointers, calls_unseen_code;
    bool keeps_resources; /* in globals, such as memory or a lock, which old bytes would break */
    bool has_state;       /* in globals, other than atomic counters that it never reads */
    Value contact;        /* a call in it that must not be repeated, or null */
    Set functions;        /* that it covers */
} Effects;

/* A function that is null, or has no final body, is unseen code. */
Effects effects_of(const Program *program, Value function);
void add_effects(const Program *program, Effects *effects, Value function);

/* What a body does to the memory behind one parameter or global. */
typedef struct {
    bool writes, writes_floats; /* somewhere in all that it leads to; bytes may be floats */
    bool is_lost;               /* unknown code is given the memory */
    Values releases;            /* calls that free a pointer which lies in that very memory */
} Reach;

/* A clone for `reach_in`, which the caller deletes; or null if the body is not known. */
Value flat_clone(Arena *arena, Value function);
Reach reach_in(Arena *arena, Value clone, Value start);

#endif
