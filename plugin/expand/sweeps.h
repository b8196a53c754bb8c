/* Fills a Jacobian one chunk of directions at a time. A direction is a column in forward mode and a
 * row in backward mode, of all samples at once.
 *
 *     forward:  save x and y; for each chunk { restore them; seed dx; forward; collect dy }
 *     backward: augment; for each chunk { seed dy; adjoint; collect dx }; discard
 */
#ifndef AD_PLUGIN_EXPAND_SWEEPS_H
#define AD_PLUGIN_EXPAND_SWEEPS_H

#include "plugin/expand/expansion.h"

typedef struct {
    Expansion *expansion;
    const Request *request;
    Builder builder;
    Array x, y;
    Matrices into;
} Jacobian;

static inline Value constant(const Jacobian *jacobian, int64_t value) {
    return constant_i64(jacobian->expansion->context, value);
}

static inline bool is_in_place(const Jacobian *jacobian) {
    return jacobian->request->input == jacobian->request->output;
}

static inline Block new_block(const Jacobian *jacobian) {
    return LLVMInsertBasicBlockInContext(jacobian->expansion->context,
                                         block_of(jacobian->request->call), "");
}

/* The most directions in one sweep, given their count. */
unsigned widest_chunk(const Request *request, Value directions);
/* Whether that count is a constant which one sweep serves. */
bool fits_one_chunk(const Request *request, Value directions);

void build_sweeps(const Jacobian *jacobian, bool is_forward);

/* What dense and sparse sweeps share. */

/* Direction d of element i is at `i * element_stride + d * direction_stride`. */
typedef struct {
    Array array;
    Value element_stride, direction_stride;
    Value is_interleaved; /* a constant global, which is set when the request is served */
} Shadow;

typedef VEC(Array) Arrays;

Value add_layout_flag(const Jacobian *jacobian);
Value load_layout_flag(const Jacobian *jacobian, Value flag);
void pass_primal(Draft *draft);
/* The function's result is no row of the Jacobian. */
void ignore_result(Draft *draft, unsigned width);
/* Adds the groups, and builds the request. */
Value finish_sweep(const Jacobian *jacobian, Draft *draft, const Shadow *dx, const Shadow *dy,
                   unsigned width);
/* What each run of the function must find as the call did, and no sweep undoes. */
Arrays arrays_to_restore(const Jacobian *jacobian, bool with_output);

/* sparse.c */
void build_sparse_sweeps(const Jacobian *jacobian);

#endif
