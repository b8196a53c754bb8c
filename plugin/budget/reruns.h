/* Code that runs more than once, and must do the same each time. It saves memory before it writes
 * it, and does only once what reaches outside, whose answers a rerun then gets from a log.
 * runtime/budget/budget.h describes the other side. */
#ifndef AD_PLUGIN_BUDGET_RERUNS_H
#define AD_PLUGIN_BUDGET_RERUNS_H

#include "plugin/generate/keep.h"
#include "plugin/generate/rule_calls.h"
#include "rules/threads.h"
#include "typeanalysis/effects.h"

/* Memory of a known size that a skipped call writes. */
typedef struct {
    unsigned argument;
    Value bytes; /* null for a pointer into the first argument */
} Output;

/* An instruction that reaches outside. */
typedef struct {
    Value instruction;
    Body *body;
    bool is_skipped; /* by a rerun */
    bool is_copy;    /* whose bytes are logged, where the others have their result logged */
    VEC(Output) outputs;
    bool is_concurrent; /* its thread needs a turn at the log */
    Sync sync;
} Contact;

typedef struct {
    Body *body;
    Value instruction;
} Allocation;

typedef struct {
    Derivation *derivation;
    Body *run, *step;   /* under a budget: see steps.h */
    VEC(Body *) marked; /* or else: see calls.h */
    VEC(Body *) bodies; /* with their callees */
    Set functions;      /* of those */
    VEC(Contact) contacts;
    VEC(Contact) atomics, barriers; /* of threads: the former need their order logged */
    VEC(Body *) regions;
    bool has_device;
    unsigned turn_count;                /* that have been built */
    Set in_turn;                        /* instructions for which a thread waits for its turn */
    Set skipped, replayed;              /* instructions */
    Set transients, kept, used_as_bits; /* objects */
    Set logged_globals;                 /* that skipped calls write, for the rules that read them */
    VEC(Allocation) blocks;             /* of the heap */
    VEC(Allocation) locals;             /* that are kept on the tape */
} Reruns;

/* reruns.c */

/* The feature's state. It has no bodies if no code runs again. */
Reruns *reruns_of(const Derivation *derivation);
void refuse_rerun(Reruns *reruns, Value instruction, const char *cause, const char *way_out);
/* Whether the object is gone when the step or the marked call that allocated it ends. */
bool is_transient(const Reruns *reruns, const Object *object);

/* skips.c: what only the first run does. */

/* Objects that others can reach, and that the program and its rules only write. */
Set find_unread_objects(const Reruns *reruns);
bool is_skipped(const TypeFacts *types, const Set *unread, Value instruction);

/* contacts.c */
void find_contacts(Reruns *reruns);

/* replays.c */

/* Whether the first run logs anything for it. */
bool is_logged(const Contact *contact);
void build_replays(Reruns *reruns);

/* order.c: the order of threads. */

void find_races(Reruns *reruns);
/* Whether a task with this instruction must run on the same thread in each run. */
bool depends_on_thread(const Derivation *derivation, Value instruction);
/* For the calls that take and drop the derivative's own lock. */
void replay_lock(Derivation *derivation, Body *body, Value call);
/* Runs the instructions from `first` to before `end` in a turn. They may be none. */
void build_turn(Reruns *reruns, const Body *body, Value first, Value end);
/* Comes after the turns of the contacts. */
void build_remaining_turns(Reruns *reruns);

/* limits.c */
void find_rerun_limits(Reruns *reruns);

/* extents.c: calls that have rules. */

bool has_known_extent(const Reruns *reruns, Value call, unsigned index, const Cells *cells);
/* What is left of a variable from a pointer into it, or 0 unless that is the same for all targets. */
int64_t rest_of_variable(const Derivation *derivation, Value pointer);
/* The bytes that the call may touch from that argument on, if its rule does not say. */
Value build_extent(Derivation *derivation, const Body *body, Value call, unsigned index);

/* saves.c */

bool outlives_step(const Reruns *reruns, const Cells *cells);
/* Whether a rerun may find other values there, unless they are saved. */
bool may_change_before_rerun(const Reruns *reruns, const Cells *cells);
void save_before_writes(Reruns *reruns);
/* Pointers in a shadow are state like any other; its adjoints are not. */
void save_shadow_pointers(Derivation *derivation, Value instruction, Pieces shadow,
                          bool is_written);

/* rule_globals.c: what the user's rules reach through globals. */

/* Has the runtime told of each pointer there that the call may free and replace. */
void watch_workspaces(Derivation *derivation, const Body *body, Value call, const Values *written);
/* Whether a rule in the routine or its callees reads what is overwritten later and cannot be saved. */
bool rules_read_unsaved(const Derivation *derivation, const Routine *routine);

/* heap.c */

/* Whether the budget decides when the memory of this allocation is freed. */
bool is_tracked(const Reruns *reruns, const Object *object);
Value allocate_tracked_shadow(Derivation *derivation, Builder builder, Value tape,
                              const Object *object, Value allocation, Value bytes);
bool free_tracked(Derivation *derivation, const Body *body, Value call, Value memory);
void track_allocations(Derivation *derivation);
void track_frees(Derivation *derivation);
/* Lets the runtime exchange what is allocated for what an earlier run had. */
void reuse_blocks(Reruns *reruns);

/* scheduler.c */
void hand_steps_to_scheduler(Reruns *reruns);
/* Empties a function, and leaves the builder in it. */
void begin_body(Derivation *derivation, Value function);

/* halves.c */
void rerun_in_second_half(Derivation *derivation, const Body *body);

/* effects.c */

/* Of all the program's calls that stay calls, in both sweeps, less those of known libraries. */
Effects effects_of_all_calls(const Derivation *derivation);
/* Whether a global is that small, and has no pointer, whose old value may lead to freed memory. */
bool holds_few_numbers(Value global, int64_t most_bytes);
/* Of runtime/mpi: it reaches outside, or describes what does. No derivative passes through it. */
bool is_mpi_call(const Program *program, Value call);
/* Such a call that a rerun makes too, and that then gets its answer from the log. */
bool replays_itself(const Program *program, Value call);

#endif
