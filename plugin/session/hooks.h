/* How a feature reaches the core, which knows none of them. A feature is one `Feature` in the list of
 * plugin/features.c, and sets only the hooks that it needs. They are called in the order of that list. A
 * hook that returns something takes the place of the core, and of later features, unless that is null
 * or false. */
#ifndef AD_PLUGIN_SESSION_HOOKS_H
#define AD_PLUGIN_SESSION_HOOKS_H

#include "ir/diagnostics.h"
#include "ir/program.h"
#include "plugin/session/session.h"
#include "rules/symbol.h"

typedef struct Activity Activity;
typedef struct Body Body;
typedef struct Copy Copy;
typedef struct Derivation Derivation;
typedef struct Object Object;
typedef struct Range Range;
typedef struct Sweep Sweep;

/* plugin/stages.c says what each needs and leaves. */
typedef enum {
    STAGE_NORMALISE,
    STAGE_ANALYSE,
    STAGE_SURVEY,
    STAGE_DECLARE,
    STAGE_COUNT,
    STAGE_LINEARISE,
    STAGE_TRANSPOSE,
    STAGE_WIDEN,
    STAGE_PLAN,
    STAGE_TAPE,
    STAGE_EMIT,
    STAGES
} Stage;

/* What an entry call runs: a whole derivative, or a half of split mode. */
typedef enum { PART_WHOLE, PART_FIRST, PART_SECOND } Part;

/* `count` pieces of `bytes` bytes, `stride` apart. */
typedef struct {
    Value start, count, stride, bytes;
} Pieces;

/* What a forward sweep of a Jacobian changes, and the next one must not see. */
typedef struct {
    bool of_input, of_scratch;
    bool of_state;    /* contexts, globals and the memory of constant arguments */
    bool are_lasting; /* some change cannot be undone */

    /* For a sparse matrix. */
    bool reads_output, prints, hides_dependencies;
    bool lacks_rule[2]; /* for forward mode, and for reverse mode */
} Changes;

struct Feature {
    const char *flags;                   /* its options, as `NAME` or `NAME=*` */
    size_t state_bytes;                  /* zeroed for each derivative: see `state_of` */
    void (*after[STAGES])(Derivation *); /* its own passes; each runs only if that stage has */

    /* The module. */
    bool (*is_used_by)(Module); /* though it may have no entry call */
    void (*open_module)(Session *);
    void (*adopt_module)(Session *); /* all bodies and rules are known, and no request is served */
    void (*close_module)(Session *); /* the outermost derivatives are made, and not yet tuned */
    bool (*link)(Session *);         /* adds the runtime */

    /* A function on its way into the private copy. */
    Problem (*refuse)(Copy *, Value instruction);
    void (*lower)(Copy *, Value original, Value clone);
    bool (*import)(Copy *, Value function,
                   const Set *returning_blocks); /* true if it has changed it */
    void (*simplify)(Copy *, Value function);    /* in each round of inlining, callees first */
    void (*settle)(Copy *, Value function);      /* after the last round */

    /* Shadows. `bytes` is null for a global. */
    Value (*allocate)(Derivation *, Builder, Value tape, const Object *, Value memory, Value bytes);
    bool (*release)(Derivation *, const Body *, Value call, Value memory);
    void (*touch_pointers)(Derivation *, Value instruction, Pieces shadow, bool is_written);
    bool (*move_range)(Derivation *, Builder, const Range *, bool is_transposed);

    /* Derivatives of instructions. */
    Value (*call)(Derivation *, Body *caller, Value call, const Value *arguments);
    Value (*supply)(Derivation *, Value call, unsigned index); /* an argument for its rule */
    Value (*move)(Derivation *, Builder, Value move, Value derivative, bool is_transposed);
    bool (*is_shared_read)(const Derivation *, Value instruction); /* by other threads at once */
    bool (*add_shared)(Derivation *, Builder, Value load, Value shadow, Value adjoint);

    /* The reverse sweep, where its builder is. */
    bool (*transpose)(Sweep *, Value instruction); /* it may call `transpose_instruction` */
    void (*reach_loop)(Sweep *, const Loop *, bool is_done);
    Value (*place_records)(Sweep *, const Loop *, int64_t bytes_each);

    /* The entry call, before and after the derivative runs. */
    void (*enter)(Derivation *, Builder, Part);
    void (*leave)(Derivation *, Builder, Part);

    /* A Jacobian, before it is expanded. */
    void (*judge_sweep)(const Session *, const Activity *, Changes *);
};

/* Of the last `-fplugin-arg-ad-NAME=VALUE` that was given. Empty for a bare `NAME`, and null if there is neither. */
const char *flag_value(const Session *session, const char *name);
static inline bool has_flag(const Session *session, const char *name) {
    return flag_value(session, name) != NULL;
}

/* For a parameter that a hook does not need. */
#define UNUSED __attribute__((unused))

/* `name` points to each feature's `hook`, where it has one. */
#define each_hook(name, session, hook)                                                             \
    for (const Feature *const *name##_at = (session)->features; *name##_at; name##_at++)           \
        for (__typeof__(&*(*name##_at)->hook) name = (*name##_at)->hook; name; name = NULL)

#endif
