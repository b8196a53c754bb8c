/* The rules of cuBLAS, for one precision. Every routine is c = alpha f(a, b) + beta c, where f is
 * linear in each operand or is a norm. So one kernel with one rule serves all. Only geam is
 * c = alpha a + beta b. */
#include "runtime/cublas/views.h"

/* The first two give a scalar, which lies where the handle's pointer mode says. */
typedef enum { DOT, NRM2, AXPY, COPY, SCAL, GEAM, GEMV, GEMM, GEMM_BATCHED } Routine;

/* The operands of a call, or their derivatives. */
typedef struct {
    cublasHandle_t handle;
    Routine routine;
    int compute;
    Real *alpha, *beta;
    View a, b, c;
} Call;

/* A call as it was made, with copies of the operands that will not last. */
typedef struct {
    Call call;
    Real alpha, beta;
    cublasPointerMode_t mode;
    int device;
    bool has_effect;
} Saved;

static void note_work(cublasHandle_t handle) {
    cudaStream_t stream = NULL;
    if (handle && !cublasGetStream(handle, &stream))
        __ad_cuda_forward_on(stream);
}

static cublasStatus_t run(Call call) {
    cublasHandle_t handle = call.handle;
    View a = call.a, b = call.b, c = call.c;
    note_work(handle);
    int depth = a.operation == CUBLAS_OP_N ? a.columns : a.rows;
    switch (call.routine) {
    case DOT:
        return BLAS(dot)(handle, a.columns, a.at, a.lead, b.at, b.lead, c.at);
    case NRM2:
        return BLAS(nrm2)(handle, a.columns, a.at, a.lead, c.at);
    case AXPY:
        return BLAS(axpy)(handle, a.columns, call.alpha, a.at, a.lead, c.at, c.lead);
    case COPY:
        return BLAS(copy)(handle, a.columns, a.at, a.lead, c.at, c.lead);
    case SCAL:
        return BLAS(scal)(handle, c.columns, call.beta, c.at, c.lead);
    case GEMV:
        return BLAS(gemv)(handle, a.operation, a.rows, a.columns, call.alpha, a.at, a.lead, b.at,
                          b.lead, call.beta, c.at, c.lead);
    case GEMM:
        return multiply(handle, call.compute, call.alpha, a, b, call.beta, c);
    case GEAM:
        return BLAS(geam)(handle, a.operation, b.operation, c.rows, c.columns, call.alpha, a.at,
                          a.lead, call.beta, b.at, b.lead, c.at, c.lead);
    default:
        return BLAS(gemmStridedBatched)(handle, a.operation, b.operation, c.rows, c.columns, depth,
                                        call.alpha, a.at, a.lead, a.stride, b.at, b.lead, b.stride,
                                        call.beta, c.at, c.lead, c.stride, c.batch);
    }
}

static bool is_valid_matrix(View m) {
    return m.rows >= 0 && m.columns >= 0 && m.lead >= m.rows && m.lead > 0 &&
           (unsigned)m.operation <= CUBLAS_OP_C;
}

static bool may_share(View m, View c) {
    return m.at != c.at || (m.operation == CUBLAS_OP_N && m.lead == c.lead);
}

/* Not if the library will reject the call, return at once, or copy a vector onto itself. */
static bool has_effect(Call call) {
    if (!call.handle || is_empty(call.c))
        return false;
    if (call.routine == GEMV)
        return is_valid_matrix(call.a) && !is_empty(call.a) && call.b.lead && call.c.lead;
    if (call.routine == GEAM && !(may_share(call.a, call.c) && may_share(call.b, call.c)))
        return false;
    if (call.routine >= GEAM)
        return is_valid_matrix(call.a) && is_valid_matrix(call.b) && is_valid_matrix(call.c);
    if (call.routine == COPY)
        return call.a.at != call.c.at || call.a.lead != call.c.lead;
    return call.routine != SCAL || call.c.lead > 0;
}

/* Scalars. */

static Real number_at(Borrowed on, cublasPointerMode_t mode, const Real *at, Real if_absent) {
    Real value = if_absent;
    if (at && mode == CUBLAS_POINTER_MODE_DEVICE)
        copy_now(on.stream, &value, at, sizeof value);
    else if (at)
        value = *at;
    return value;
}

static void add_to(Borrowed on, cublasPointerMode_t mode, Real *at, Real value) {
    if (mode == CUBLAS_POINTER_MODE_DEVICE)
        add_number(on, value, at);
    else
        *at += value;
}

static void store(Borrowed on, cublasPointerMode_t mode, Real *at, Real value) {
    if (mode == CUBLAS_POINTER_MODE_DEVICE)
        upload(on.stream, at, &value, sizeof value);
    else
        *at = value;
}

static Real norm_of(Borrowed on, View x) {
    Real norm = 0;
    must(BLAS(nrm2)(on.handle, x.columns, x.at, x.lead, &norm));
    return norm;
}

static Saved with_scalars(Borrowed on, Call call) {
    return (Saved){.call = call,
                   .alpha = number_at(on, on.own_mode, call.alpha, 1),
                   .beta = number_at(on, on.own_mode, call.beta, call.routine == AXPY),
                   .mode = on.own_mode};
}

/* c += alpha f(a, b) */
static void add_term(Borrowed on, Routine routine, Real alpha, View a, View b, View c) {
    if (routine >= GEMM)
        add_product(on, alpha, a, b, c);
    else if (routine == GEMV)
        add_image(on, alpha, a, b, c);
    else if (routine == GEAM)
        add_matrix(on, alpha, a, 1, c);
    else
        add(on, alpha, a, c);
}

/* With a beta of zero, c may hold anything, and NaN is what fresh memory often has. */
static bool counts_as_zero(Borrowed on, Real beta, View c) {
    return beta == 0 && !__builtin_isfinite(inner(on, c.at, c));
}

/* Forward mode. At the origin, the derivative of a norm is zero. */

static Real scalar_tangent(Borrowed on, Call call, Call d) {
    if (call.routine == DOT)
        return (d.a.at ? dot(on, d.a, call.b) : 0) + (d.b.at ? dot(on, call.a, d.b) : 0);
    Real norm = d.a.at ? norm_of(on, call.a) : 0;
    return norm != 0 ? dot(on, call.a, d.a) / norm : 0;
}

static void push_blend(Borrowed on, Call call, Call d) {
    Saved is = with_scalars(on, call);
    bool by_beta = d.beta && !counts_as_zero(on, is.beta, call.c);
    combine(on, by_beta ? number_at(on, is.mode, d.beta, 0) : 0, call.c.at, is.beta, d.c);
    if (d.a.at)
        add_term(on, call.routine, is.alpha, d.a, call.b, d.c);
    if (d.b.at)
        add_term(on, call.routine, is.alpha, call.a, d.b, d.c);
    if (d.alpha)
        add_term(on, call.routine, number_at(on, is.mode, d.alpha, 0), call.a, call.b, d.c);
}

/* What geam multiplies the old result by, where that is one of its operands. */
static Real own_factor(const Saved *is, Call d) {
    return (d.a.at == d.c.at ? is->alpha : 0) + (d.b.at == d.c.at ? is->beta : 0);
}

static void push_addend(Borrowed on, const Saved *is, Real factor, const Real *dfactor, View m,
                        View dm, View dc) {
    if (dm.at && dm.at != dc.at)
        add_matrix(on, factor, dm, 1, dc);
    if (dfactor && m.at)
        add_matrix(on, number_at(on, is->mode, dfactor, 0), m, 1, dc);
}

static void push_sum(Borrowed on, Call call, Call d) {
    Saved is = with_scalars(on, call);
    scale(on, own_factor(&is, d), d.c);
    push_addend(on, &is, is.alpha, d.alpha, call.a, d.a, d.c);
    push_addend(on, &is, is.beta, d.beta, call.b, d.b, d.c);
}

static void push(Call call, Call d) {
    if (!d.c.at || !has_effect(call))
        return;
    note_work(call.handle);
    Borrowed on = borrow(call.handle, call.compute);
    if (call.routine <= NRM2)
        store(on, on.own_mode, d.c.at, scalar_tangent(on, call, d));
    else
        (call.routine == GEAM ? push_sum : push_blend)(on, call, d);
    give_back(on);
}

/* Reverse mode. */

typedef struct {
    ad_state alpha, beta, a, b, c;
} States;

static View kept(ad_tape *tape, Borrowed on, View m, ad_state own, ad_state users) {
    if (!m.at || !(own & AD_OVERWRITTEN && users & AD_ACTIVE))
        return m;
    return placed(m,
                  (Real *)copy_on_tape(tape, on.stream, m.at + lowest(m), bytes_of(m)) - lowest(m));
}

/* The states do not count what the call itself writes. */
static ad_state with_own_write(Call call, View m, ad_state state) {
    bool is_written = call.routine <= NRM2 ? (uintptr_t)call.c.at - (uintptr_t)m.at < bytes_of(m)
                                           : m.at == call.c.at;
    return is_written ? AD_OVERWRITTEN : state;
}

static Saved save(ad_tape *tape, Call call, States is) {
    if (!(is.c & AD_ACTIVE) || !has_effect(call))
        return (Saved){0};
    Borrowed on = borrow(call.handle, call.compute);
    Saved saved = with_scalars(on, call);
    saved.device = __ad_cuda_forward_on(on.stream).device;
    bool is_sum = call.routine == GEAM;
    ad_state by_alpha = call.alpha ? is.alpha : 0, by_beta = call.beta ? is.beta : 0;
    ad_state by_b = call.b.at && !is_sum ? is.b : 0;
    saved.call.a = kept(tape, on, call.a, with_own_write(call, call.a, is.a),
                        call.routine == NRM2 ? is.a : by_b | by_alpha);
    saved.call.b = kept(tape, on, call.b, with_own_write(call, call.b, is.b),
                        is_sum ? by_beta : is.a | by_alpha);
    saved.call.c = kept(tape, on, call.c, AD_OVERWRITTEN, is_sum ? 0 : by_beta);
    saved.has_effect = true;
    give_back(on);
    return saved;
}

static void pull_scalar(Borrowed on, const Saved *saved, Call d) {
    Call call = saved->call;
    Real seed = number_at(on, saved->mode, d.c.at, 0);
    store(on, saved->mode, d.c.at, 0);
    Real norm = call.routine == NRM2 && d.a.at ? norm_of(on, call.a) : 0;
    if (norm != 0)
        add(on, seed / norm, call.a, d.a);
    if (call.routine == DOT && d.a.at)
        add(on, seed, call.b, d.a);
    if (call.routine == DOT && d.b.at)
        add(on, seed, call.a, d.b);
}

static Real adjoint_of_alpha(Borrowed on, Call call, View dc) {
    if (call.routine == AXPY)
        return dot(on, call.a, dc);
    View term = temporary_like(on, dc);
    scale(on, 0, term);
    add_term(on, call.routine, 1, call.a, call.b, term);
    Real sum = inner(on, term.at, dc);
    release(on, term);
    return sum;
}

static void pull_blend(Borrowed on, const Saved *saved, Call d) {
    Call call = saved->call;
    if (d.alpha)
        add_to(on, saved->mode, d.alpha, adjoint_of_alpha(on, call, d.c));
    if (d.beta && !counts_as_zero(on, saved->beta, call.c))
        add_to(on, saved->mode, d.beta, inner(on, call.c.at, d.c));
    if (d.b.at)
        add_term(on, call.routine, saved->alpha, transposed(call.a), d.c, d.b);
    if (d.a.at && call.routine == GEMV)
        add_outer(on, saved->alpha, d.c, call.b, d.a);
    else if (d.a.at)
        add_term(on, call.routine, saved->alpha, d.c, transposed(call.b), d.a);
    scale(on, saved->beta, d.c);
}

static void pull_addend(Borrowed on, const Saved *saved, Real factor, Real *dfactor, View m,
                        View dm, View dc) {
    if (dfactor && m.at)
        add_to(on, saved->mode, dfactor, adjoint_of_alpha(on, (Call){.routine = GEAM, .a = m}, dc));
    if (dm.at && dm.at != dc.at)
        add_matrix(on, factor, dc, 1, dm);
}

static void pull_sum(Borrowed on, const Saved *saved, Call d) {
    pull_addend(on, saved, saved->alpha, d.alpha, saved->call.a, d.a, d.c);
    pull_addend(on, saved, saved->beta, d.beta, saved->call.b, d.b, d.c);
    scale(on, own_factor(saved, d), d.c);
}

static void pull(const Saved *saved, Call d) {
    if (!d.c.at || !saved->has_effect)
        return;
    Borrowed on = borrow(saved->call.handle, saved->call.compute);
    void *shadows[] = {d.alpha, d.beta, d.a.at, d.b.at, d.c.at};
    ReverseStep step = __ad_cuda_begin_step((Queue){saved->device, on.stream}, shadows, 5);
    (saved->call.routine <= NRM2   ? pull_scalar
     : saved->call.routine == GEAM ? pull_sum
                                   : pull_blend)(on, saved, d);
    __ad_cuda_end_step(&step);
    give_back(on);
}

#include "runtime/cublas/routines.inc"
