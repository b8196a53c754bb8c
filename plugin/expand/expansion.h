/* Jacobians, gradients into a buffer, Hessians and solves need no generator of their own. Such a request is
 * expanded where it stands into loops and buffers around simpler requests. So an outer derivative
 * sees ordinary code. */
#ifndef AD_PLUGIN_EXPAND_EXPANSION_H
#define AD_PLUGIN_EXPAND_EXPANSION_H

#include "plugin/session/hooks.h"
#include "plugin/session/request.h"

typedef struct {
    Session *session;
    const Request *request;
    Arena *arena;
    Context context;
    Builder builder;
    Changes changes; /* that a forward sweep makes, if another may follow it */
    Values requests; /* that it has built, which wait to be served */
} Expansion;

/* expansion.c */

/* Builds the code before the call, and returns what takes the call's place. */
Value expand_request(Session *session, const Request *request, Values *simpler_requests);
Value call_helper(const Expansion *expansion, const char *name, Value *arguments);
/* The text of an error at run time, located at the entry call. */
Value build_message(const Expansion *expansion, const char *cause, const char *way_out);
Value build_site(const Expansion *expansion); /* for `__ad_fail_at` */
Value given(const Expansion *expansion, unsigned operand_index);
Value given_integer(const Expansion *expansion, unsigned operand_index); /* as an i64 */
Value given_count(const Expansion *expansion, unsigned operand_index);   /* and not negative */

/* draft.c: writes a request, word by word. */

typedef struct {
    Expansion *expansion;
    const char *words;
    Values operands;
} Draft;

Draft draft_open(Expansion *expansion, Value function, const char *mode);
void draft_word(Draft *draft, const char *word, const char *suffixes);
void draft_operand(Draft *draft, Value value);
void draft_width(Draft *draft, unsigned width);
/* A group that means the same in every mode. `operands` stand for those of the expanded call. */
void draft_plain_group(Draft *draft, const Group *group, const Value *operands);
/* An input or an output, for a request with contexts: its shadows are there for whoever reaches it. */
void draft_by_address(Draft *draft, const Group *array, Value start, const Value *shadows,
                      unsigned width, Value count);
Value *operands_of(Arena *arena, Value call);
Value draft_finish(Draft *draft);
const char *type_suffix(Type element);

/* inner.c */

typedef VEC(unsigned) Indices;

typedef struct {
    Expansion expansion; /* whose builder is inside the function */
    Value function;
    Value *operands; /* of the expanded call, as the function sees them */
} Inner;

/* Those that an inner function takes beyond the parameters. */
Indices further_operands(const Expansion *expansion);
/* Its requests are served when it is differentiated, as in any function of the user's. */
Inner open_inner(const Expansion *expansion, Type result, bool takes_buffer);
Value close_inner(Inner *inner, Value result);
/* Calls the request's function or an inner one, with `first` before the other arguments unless it is null. */
Value call_with_operands(const Expansion *expansion, Value function, const Value *operands,
                         Value first);

/* arrays.c */

/* `batch` samples of `count` numbers each, side by side. */
typedef struct {
    Value start, batch, count;
    Type element;
    Value spacing,
        bytes; /* if it is reserved: the elements from one copy to the next, and the size of all */
} Array;

/* In elements: from one sample, row and column to the next. */
typedef struct {
    Value sample, row, column;
} Strides;

typedef struct {
    Value start;
    Type element;
    Strides strides;
} Matrices;

Array given_array(const Expansion *expansion, const Group *group, Value batch);
Array array_at(Array like, Value start);
Value array_length(const Expansion *expansion, Array array);
Value array_bytes(const Expansion *expansion, Array array);
/* Room for `copies` arrays like that one. */
Array reserve_array(const Expansion *expansion, Array like, unsigned copies);
void release_array(const Expansion *expansion, Array array);
void clear_array(const Expansion *expansion, Array array, unsigned copies);
Value spacing_bytes(const Expansion *expansion, Array array);
void copy_array(const Expansion *expansion, Value to, Array from);
void copy_matrices(const Expansion *expansion, Matrices to, Matrices from, Value batch, Value rows,
                   Value columns);
void check_apart(const Expansion *expansion, Array a, Array b, const char *cause,
                 const char *way_out);
/* The name of an element's type in the runtime's functions. */
const char *c_name_of(Type element);

/* state.c: it needs the IR intact, so it comes first. */
Changes find_changes(Session *session, const Request *request);

/* jacobian.c */
/* Whether several forward sweeps may follow each other. Only then are `Changes` needed. */
bool may_repeat_forward(const Request *request);
void expand_jacobian(Expansion *expansion);

/* unit_seeds.c: remarks on the function's own loops that fill a Jacobian column by column. */
void remark_on_unit_seeds(Unit *unit, Value function);

/* solve.c: returns the solver's result. */
Value expand_solve(Expansion *expansion);

/* gradient.c: each returns the function's value. */
Value expand_gradient(Expansion *expansion);
Value expand_hessian(Expansion *expansion);
Value expand_hessian_vector(Expansion *expansion);

#endif
