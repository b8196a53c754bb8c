/* What a call that stays a call does, as far as its rule or its callee's body tells. */
#ifndef AD_PLUGIN_BUDGET_EFFECTS_H
#define AD_PLUGIN_BUDGET_EFFECTS_H

#include "plugin/generate/derivation.h"

typedef struct {
    Values read, written; /* the global variables that it uses by name */
    bool writes_through_pointers, calls_unseen_code;
    bool keeps_resources; /* in globals, such as memory or a lock, which old bytes would break */
    bool has_state;       /* in globals, other than atomic counters that it never reads */
    Value contact;        /* a call in it that must not be repeated, or null */
} Effects;

Effects effects_of(const Program *program, Value function);
/* What the derivative calls in the place of a call with a rule of the user's, and its effects. */
Value function_called_for(const Derivation *derivation, Value call);
Effects effects_of_rule(const Derivation *derivation, Value call);
/* Of all the program's calls that stay calls, in both sweeps, less those of known libraries. */
Effects effects_of_all_calls(const Derivation *derivation);

/* Whether a global is that small, and has no pointer, whose old value may lead to freed memory. */
bool holds_few_numbers(Value global, int64_t most_bytes);

/* Whether a call of the C library or the runtime gives the same again, and does nothing else. */
bool is_repeatable_call(const Program *program, Value call);
/* The bytes behind its first argument that such a call keeps its state in, or 0. */
int64_t state_bytes_of(const Program *program, Value call);
/* Whether a call with a rule, or one of the C library, writes through that argument. */
bool writes_through(const Program *program, Value call, unsigned index);

/* Of runtime/mpi: it reaches outside, or describes what does. No derivative passes through it. */
bool is_mpi_call(const Program *program, Value call);
/* Such a call that a rerun makes too, and that then gets its answer from the log. */
bool replays_itself(const Program *program, Value call);

#endif
