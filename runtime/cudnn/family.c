/* The rules of cuDNN. One kernel with one rule serves all routines, and does their blending. Only
 * the descriptors tell the type of the numbers, so it serves float and double too. */
#include "runtime/cudnn/call.h"

#include <stdlib.h>

#include "runtime/cudnn/descriptors.inc"
#include "runtime/cudnn/layers.inc"
#include "runtime/cudnn/normalise.inc"

/* A call as it was made, with copies of what will not last. */
typedef struct {
    Call call;
    double alpha, beta;
    void *value; /* f, if the output is that and stays */
    int device;
    bool has_effect;
} Saved;

static bool is_described(const Call *call) {
    return call->handle && call->at[ALPHA] && call->at[BETA] && call->at[OUTPUT] &&
           bytes_of(call->x) && bytes_of(call->y);
}

/* The library takes such descriptors, but a copy or a temporary would then lie before its address. */
static Step open_call(const Call *call) {
    Layout x = layout_of(call->x), y = layout_of(call->y);
    for (int i = 0; i < CUDNN_DIM_MAX; i++)
        __ad_fail_if(x.stride[i] < 0 || y.stride[i] < 0,
                     "libad: error: a derivative passes through a cuDNN tensor with a negative "
                     "stride\n  way out: copy it in the order of its indices first");
    return open_step(call->handle, call->y);
}

/* With a beta of zero, y may hold anything, and NaN is what fresh memory often has. */
static bool counts_as_zero(Step *step, double beta, Tensor y) {
    return beta == 0 && !__builtin_isfinite(inner(step, y, y));
}

/* Forward mode. */

/* Whether the library will take the call. Only a convolution can be asked without running it. */
static bool is_accepted(Step *step, const Call *call) {
    size_t needed = 0;
    if (call->routine != CONVOLVE)
        return !try_value(step, *call, temporary(step, call->y));
    return !cudnnGetConvolutionForwardWorkspaceSize(call->handle, call->x, call->filter, call->how,
                                                    call->y, call->algorithm, &needed) &&
           needed <= call->workspace_bytes;
}

static Tensor tangent_of_value(Step *step, const Call *call, const Call *d) {
    Tensor dx = tensor(d, INPUT);
    if (call->routine == CONVOLVE)
        return push_convolution(step, call, d);
    if (call->routine >= INFER)
        return (call->routine == INFER ? push_inference : push_training)(step, call, d);
    if (!dx.at)
        return dx;
    if (call->routine == ADD)
        return dx.at == d->at[OUTPUT] ? blend(step, 1, dx, 0, temporary(step, dx.is)) : dx;
    if (call->routine == POOL)
        return push_pooling(step, call, dx);
    if (call->routine == SOFTMAX && call->algorithm == CUDNN_SOFTMAX_LOG)
        return push_log_softmax(step, *call, dx);
    return push_symmetric(step, call, dx);
}

static void push_output(Step *step, const Call *call, const Call *d) {
    Tensor y = tensor(call, OUTPUT), dy = tensor(d, OUTPUT);
    double alpha = number_at(step, call->at[ALPHA]), beta = number_at(step, call->at[BETA]);
    blend(step, alpha, tangent_of_value(step, call, d), beta, dy);
    if (d->at[ALPHA])
        blend(step, number_at(step, d->at[ALPHA]), value_of(step, *call, call->y), 1, dy);
    if (d->at[BETA] && !counts_as_zero(step, beta, y))
        blend(step, number_at(step, d->at[BETA]), y, 1, dy);
}

static void push(const Call *call, const Call *d) {
    if (!is_described(call))
        return;
    Step step = open_call(call);
    __ad_cuda_forward_on(step.stream);
    if (is_accepted(&step, call)) {
        if (has_moments(d))
            push_moments(&step, call, d);
        close_step(&step);
        if (d->at[OUTPUT])
            push_output(&step, call, d);
    }
    close_step(&step);
}

/* The tangent has gone ahead, and cannot follow a failure that was not foreseen. */
static void check_foreseen(const Call *call, cudnnStatus_t status) {
    if (!status || !is_described(call))
        return;
    Step step = open_call(call);
    if (is_accepted(&step, call))
        must(status);
    close_step(&step);
}

/* Reverse mode. */

static bool is_needed(const Call *call, Operand which, const ad_state *is) {
    if (which == OUTPUT)
        return is[BETA] & AD_ACTIVE;
    if (call->routine > CONVOLVE)
        return true;
    Operand partner = which == INPUT ? WEIGHTS : INPUT;
    return (is[ALPHA] | (call->at[partner] ? is[partner] : 0)) & AD_ACTIVE;
}

static cudnnStatus_t run_and_save(ad_tape *tape, Saved *saved, const Call *call,
                                  const ad_state *is) {
    *saved = (Saved){.call = *call};
    if (!is_described(call))
        return run(call);
    Step step = open_call(call);
    saved->device = __ad_cuda_forward_on(step.stream).device;
    saved->alpha = number_at(&step, call->at[ALPHA]);
    saved->beta = number_at(&step, call->at[BETA]);
    if (saved->alpha == 1 && saved->beta == 0 && !(is[OUTPUT] & AD_OVERWRITTEN))
        saved->value = call->at[OUTPUT];
    for (Operand i = INPUT; i <= OUTPUT; i++) {
        bool is_lost = is[i] & AD_OVERWRITTEN || call->at[i] == call->at[OUTPUT];
        if (call->at[i] && is_lost && is_needed(call, i, is))
            saved->call.at[i] = copy_on_tape(tape, step.stream, call->at[i], bytes_at(call, i));
    }
    cudnnStatus_t status = run_apart(&step, *call);
    close_step(&step);
    saved->has_effect = status == CUDNN_STATUS_SUCCESS;
    if (saved->has_effect)
        keep_descriptors(tape, &saved->call);
    return status;
}

static Tensor saved_value(Step *step, const Saved *saved) {
    const Call *call = &saved->call;
    return saved->value ? (Tensor){call->y, saved->value} : value_of(step, *call, call->y);
}

static void pull_value(Step *step, const Saved *saved, Tensor seed, const Call *d) {
    const Call *call = &saved->call;
    if (call->routine == ADD)
        blend(step, saved->alpha, seed, 1, tensor(d, INPUT));
    else if (call->routine == CONVOLVE)
        pull_convolution(step, call, saved->alpha, seed, d);
    else if (call->routine >= INFER)
        (call->routine == INFER ? pull_inference : pull_training)(step, call, saved->alpha, seed,
                                                                  d);
    else if (d->at[INPUT])
        backward(step, call, saved->alpha, saved_value(step, saved), seed, 1, tensor(d, INPUT));
}

static void add_to(Step *step, void *at, double value) {
    set_number(step, at, 0, number_at(step, at) + value);
}

static void pull_output(Step *step, const Saved *saved, const Call *d) {
    Tensor old = tensor(&saved->call, OUTPUT), dy = tensor(d, OUTPUT);
    if (d->at[ALPHA])
        add_to(step, d->at[ALPHA], inner(step, dy, saved_value(step, saved)));
    if (d->at[BETA] && !counts_as_zero(step, saved->beta, old))
        add_to(step, d->at[BETA], inner(step, dy, old));
    close_step(step);
    if (dy.at == d->at[INPUT]) {
        Tensor seed = blend(step, 1, dy, 0, temporary(step, dy.is));
        scale(step, saved->beta, dy);
        pull_value(step, saved, seed, d);
    } else {
        pull_value(step, saved, dy, d);
        scale(step, saved->beta, dy);
    }
}

static void pull(const Saved *saved, void *const adjoints[OPERANDS]) {
    if (!saved->has_effect)
        return;
    Call d = saved->call;
    for (Operand i = 0; i < OPERANDS; i++)
        d.at[i] = d.at[i] ? adjoints[i] : NULL;
    Step step = open_call(&d);
    ReverseStep ordered = __ad_cuda_begin_step((Queue){saved->device, step.stream}, d.at, OPERANDS);
    if (d.at[OUTPUT])
        pull_output(&step, saved, &d);
    close_step(&step);
    if (has_moments(&d))
        pull_moments(&step, &saved->call, &d);
    close_step(&step);
    __ad_cuda_end_step(&ordered);
}

#include "runtime/cudnn/routines.inc"
