/* The private copy: all that a request's function calls, cloned and brought into the one form that
 * the analyses and generators know, whatever the optimisation level. */
#ifndef AD_PLUGIN_PREPARE_COPY_H
#define AD_PLUGIN_PREPARE_COPY_H

#include "activity/overwritten.h"
#include "activity/problems.h"
#include "plugin/session/hooks.h"
#include "plugin/session/request.h"

struct Copy {
    Session *session;
    Unit *unit;
    const Request *request;
    const Input *inputs; /* the request's, unless its constants are taken for contexts */
    bool is_reverse;
    bool has_failed; /* an error has been reported */
    Value root;
    Values functions;     /* the root first */
    Map clone_of;         /* for as long as the clone has its original's prototype */
    Map refusal_of;       /* a Problem for each function that has a body but cannot be copied */
    unsigned growth;      /* the instructions that inlining has duplicated */
    bool guesses_by_type; /* indirect calls get their guesses as they are imported */
    bool has_muted;       /* a quiet request has lost a call that prints */
    bool lacks_mixer;     /* a request that traces has a call which needs one, and cannot have it */
    Precision precision;
    Arena facts;        /* of the latest analysis */
    Activity *activity; /* likewise */
    Findings findings;
};

/* Marks a clone that is not inlined. */
#define STAYS_A_CALL "ad-stays-a-call"

/* prepare.c */

Copy open_copy(Session *session, const Request *request);
/* Imports the request's function with all that it calls, and analyses that once. */
void build_copy_of(Copy *copy);
/* Clones, versions and collapses until the facts are fit to generate from. */
Activity *refine_copy(Copy *copy);
/* After a change of the code. The earlier facts are gone. */
void analyse_again(Copy *copy);
/* Gives up what must be settled at run time, and brings the facts up to date. */
void collapse_unproved(Copy *copy);
void release_copy(Copy *copy);
Pause pause_of(const Request *request);
/* They may call each other. */
void erase_functions(const Values *functions);
/* Gives one function the form that ir/program.h asks for. */
void normalise(Unit *unit, Value function);
/* By the latest analysis. */
bool would_be_refused(const Copy *copy);

/* import.c */
bool is_private(Value function);
void make_public(Value function);
/* Null unless the instruction calls a function of the private copy. */
Value private_callee(Value instruction);
/* A private clone of `function`, or null if it cannot have one. */
Value import_function(Copy *copy, Value function);
/* Points the direct calls at private clones or models. Returns whether any was left to do. */
bool import_callees(Copy *copy);
void forget_function(Copy *copy, Value function);
void drop_unused_functions(Copy *copy);
/* Calls on the way to `abort` are not differentiated, and so get plain callees. */
void detach_failing_paths(Copy *copy);

/* functions.c */
/* A function of another type that takes over the name and the attributes, but no body yet. */
Value function_like(Value function, Type result, const Types *parameters);
/* One that errors and debuggers place where `like` is; and its first block, with the builder at a call's line. */
Value function_at(Value like, Type result, const Types *parameters);
void open_at(Builder builder, Value function, Value call);
/* Moves the body, and gives it the leading parameters of `to`. */
void move_function(Value from, Value to);
Value build_call_like(Unit *unit, Value call, Value callee, const Values *arguments);
/* What a `byval` pointer points to, or null. */
Type by_value_type(Value function_or_call, unsigned index);
/* An argument for a callee without `byval`: the copy is made here. */
Value pass_argument(Unit *unit, Value call, unsigned index);

/* fixed_pointers.c */
void fold_fixed_pointers(Arena *arena, Value function);

/* fixed_arrays.c: makes locals of variable-length arrays whose length is constant. Returns whether it changed any. */
bool fix_arrays(Unit *unit, Value function);

/* edges.c: gives the first and last iterations of stencils loops of their own. Returns whether there were any. */
bool split_off_edges(Unit *unit, Value function);

/* mixers.c */
bool needs_mixer(Value call);
/* A function that the caller deletes; null if the body does not tell what it touches. */
Value mixer_for(Unit *unit, Value function);

/* sums_in_memory.c: a sum that a loop stores in each iteration is loaded there too. */
void return_sums_to_memory(Unit *unit, Value function);

/* guards.c: for loops in simplified form. */
void hoist_guards(Unit *unit, Value function);

/* inline.c */
void inline_calls(Copy *copy);
bool has_features_of(Arena *arena, Value caller, Value callee);

/* cloning.c: false if no function has two callers. */
bool clone_for_each_call(Copy *copy, const Program *program);

/* versioning.c: false if no loop got a second version. */
bool version_nests(Copy *copy, const Activity *activity, Pause pause);

/* indirect.c: a call through a pointer becomes a choice among direct calls, which are *guesses*:
 * what is wrong with one matters only if the program takes it. */
bool resolve_indirect_calls(Copy *copy, const TypeFacts *types);
/* By C's types alone. False if there is no new guess. */
bool guess_all_by_type(Copy *copy, Value function);
bool is_guess(Value call);

/* varargs.c, for a target with `has_varargs`. */
Value expand_variadic_function(Unit *unit, Value function);
void expand_list_copies(Unit *unit, Value function);
void pack_variadic_call(Unit *unit, Value call, Value expanded);

/* signatures.c: structs and vectors pass between functions through memory. */
void flatten_signatures(Copy *copy);

/* directions.c */
#define HOLDS_DIRECTIONS "ad.directions" /* metadata of a wide derivative's access to a shadow */
void choose_directions(const Copy *copy, Value function); /* whether the next finds any */
Set find_directions(Arena *arena, Value function);
bool may_stay_vector(Value value);

/* scalarize.c: other structs and vectors are left only around opaque calls. False if there were none. */
bool scalarize(Unit *unit, Value function);

/* atomics.c */
/* A ghost that stands for adding its value to the memory. */
bool is_ghost_addition(Value instruction);
/* The instructions of one block that spell out the atomic operation which `access` ends or starts. */
void find_atomic_step(Value access, Value *first, Value *last);
void expand_atomic_updates(Session *session, Value function);
/* Whether a value reaches anything but the ghost store that says what an atomic update wrote. */
bool is_observed(Value value);
/* Has each compare-and-swap take the derivative of what it expects from the memory, in its own step.
 * Variables must be in registers by then. */
void refresh_expected_values(Session *session, Value function);
/* What a compare-and-swap has so refreshed, and the result; or null for both. */
Value refreshed_value(Value exchange, Value *stale);
/* It only tells the analyses what an update beside it does, and never runs. */
bool is_ghost_store(Value instruction);
/* One to the same place as `store`, which an outer derivative keeps: see unrounded.c. */
void build_twin_store(Builder builder, Value store, Value written);
/* Once the outermost derivative is made. */
void erase_ghost_stores(Module module);

/* input.c: spells out which numbers `fread`, `scanf` and their like overwrite. */
void expand_input(Session *session, Value function);
/* How much `fread` or its like is asked for; null for any other call. */
Value build_bytes_to_read(Builder builder, Value call);

/* labels.c: changes the function itself, before it is cloned. */
void expand_computed_gotos(Unit *unit, Value function);

/* exceptions.c */
/* Without a cause, unless the function may return after it has caught an exception. */
Problem handler_problem(Arena *arena, Value function);
void drop_handlers(Value function);
/* Once the outermost derivative is made. */
void guard_against_exceptions(Session *session);

/* new_delete.c: returns the call, or the one that has replaced it. */
Value pair_new_and_delete(Unit *unit, Value call);

/* eigen.c: likewise. */
Value adapt_eigen_call(Session *session, Value call);
void drop_eigen_shortcuts(Value function, Value clone);

/* strict.c */
void expand_constrained_operations(Unit *unit, Value function);

/* x86.c */
void expand_x86_intrinsics(Builder builder, Value function);
/* SSE's minimum or maximum: `a` if it compares so with `b`, and `b` at a tie or a NaN. */
Value build_x86_extreme(Builder builder, LLVMRealPredicate predicate, Value a, Value b);

/* neon.c */
void expand_neon_intrinsics(Builder builder, Value function);

/* assembly.c */
void expand_assembly(Unit *unit, Value function);

/* magic.c, blends.c and float_bits.c: for scalar code. */
void stop_magic_roundings(Unit *unit, Value function);
void expand_blends(Unit *unit, Value function);
void expand_bit_idioms(Unit *unit, Value function);
/* Does the same for floats that only the analyses have found in integers. False if there are none. */
bool expand_converted_bits(Unit *unit, const Activity *activity);

/* punned_copies.c: true if it has changed something. */
bool retype_punned_copies(Unit *unit, const TypeFacts *types);

/* caches.c: false if the function keeps no copy of its inputs. */
bool bypass_stale_caches(Copy *copy, const Activity *activity);

/* files.c: false if no number can come back through a file. */
bool watch_files(Copy *copy, const Activity *activity);

/* in_memory.c */
/* Comes before any link, with a line for the name of each mixed union. */
void mark_mixed_unions(Unit *unit, const char *names);
/* Before the first SROA, and after it, when pointers are in registers. */
void keep_variables(Session *session, Value function);
void keep_copied_bytes(Session *session, Value function);

/* container_counts.c */
void mark_counts(Unit *unit);

/* alignments.c: false if no address is aligned by a division. */
bool round_by_remainders(Copy *copy);

/* rebase.c */
void rebase_pointers(Builder builder, Value function);

/* unrounded.c */
void mark_roundings(Builder builder, Value function);
/* Comes when all callees are known. False if no rounding is marked. */
bool add_twins(Copy *copy, const TypeFacts *types);

/* stop.c */
void expand_stops(Session *session, Value function);

#endif
