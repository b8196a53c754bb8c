/* Vectors and batches of matrices in device memory, and the arithmetic that rules do on them. */
#ifndef AD_RUNTIME_CUBLAS_VIEWS_H
#define AD_RUNTIME_CUBLAS_VIEWS_H

#include <cublas_v2.h>

#include "runtime/cuda/streams.h" /* after NVIDIA's headers */

#include <ad/rules.h>
#include <stdbool.h>

#ifdef IN_DOUBLE
typedef double Real;
#define BLAS(name) cublasD##name
#define REAL_WORD ":f64"
#define REAL_TYPE CUDA_R_64F
#else
typedef float Real;
#define BLAS(name) cublasS##name
#define REAL_WORD ":f32"
#define REAL_TYPE CUDA_R_32F
#endif

/* As it is stored, by columns. A vector is one row, so that `lead` is its step. */
typedef struct {
    Real *at; /* null for a derivative that is zero, or an operand that is absent */
    int rows, columns, lead, operation, batch;
    long long stride;
} View;

enum { USUAL_COMPUTE = -1 };

/* A handle that takes its scalars from the host until it is given back. */
typedef struct {
    cublasHandle_t handle;
    cudaStream_t stream;
    cublasPointerMode_t own_mode;
    int compute; /* for products of matrices: a cublasComputeType_t, or USUAL_COMPUTE */
} Borrowed;

static inline void must(cublasStatus_t status) {
    __ad_fail_if(status != CUBLAS_STATUS_SUCCESS,
                 "libad: error: a cuBLAS call of the derivative failed\n"
                 "  way out: check the plain call, and that each shadow is in memory of its "
                 "primal's kind");
}

static inline Borrowed borrow(cublasHandle_t handle, int compute) {
    Borrowed on = {.handle = handle, .compute = compute};
    must(cublasGetStream(handle, &on.stream));
    must(cublasGetPointerMode(handle, &on.own_mode));
    must(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    return on;
}

static inline void give_back(Borrowed on) { must(cublasSetPointerMode(on.handle, on.own_mode)); }

static inline long long magnitude(long long a) { return a < 0 ? -a : a; }
static inline bool is_empty(View m) { return m.rows <= 0 || m.columns <= 0 || m.batch <= 0; }
static inline View placed(View m, Real *at) { return m.at = at, m; }
static inline View member(View m, int i) { return m.at += i * m.stride, m.batch = 1, m; }

static inline View transposed(View m) {
    return m.operation = m.operation == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N, m;
}

static inline View vector(const Real *at, int count, int step) {
    return (View){(Real *)at, 1, count, step, CUBLAS_OP_N, 1, 0};
}

/* The sizes are those after the operation. */
static inline View matrices(const Real *at, int operation, int rows, int columns, int lead,
                            int batch, long long stride) {
    return operation == CUBLAS_OP_N
               ? (View){(Real *)at, rows, columns, lead, operation, batch, stride}
               : (View){(Real *)at, columns, rows, lead, operation, batch, stride};
}

static inline long long span_of_one(View m) { return (m.columns - 1) * magnitude(m.lead) + m.rows; }

/* From the lowest address, which a negative stride puts before `at`. */
static inline size_t bytes_of(View m) {
    return is_empty(m) ? 0 : (span_of_one(m) + (m.batch - 1) * magnitude(m.stride)) * sizeof(Real);
}

static inline long long lowest(View m) { return m.stride < 0 ? (m.batch - 1) * m.stride : 0; }

static inline View temporary_like(Borrowed on, View m) {
    return placed(m, (Real *)__ad_cuda_workspace(bytes_of(m), on.stream) - lowest(m));
}

static inline void release(Borrowed on, View m) { release_workspace(on.stream, m.at + lowest(m)); }

/* A batch whose members follow each other is one wide matrix. */
static inline View merged(View m) {
    if (m.batch > 1 && m.stride == (long long)m.columns * m.lead && m.stride * m.batch <= INT32_MAX)
        m.columns *= m.batch, m.batch = 1;
    return m;
}

/* c = alpha a + beta c, for two views of one layout. A factor of zero reads nothing. */
static inline void combine(Borrowed on, Real alpha, const Real *a, Real beta, View c) {
    if (is_empty(c) || (alpha == 0 && beta == 1))
        return;
    c = merged(c);
    if (c.rows == 1 && magnitude(c.lead) == 1) /* a column is what lies together for the library */
        c.rows = c.lead = c.columns, c.columns = 1;
    int lead = c.lead ? (int)magnitude(c.lead) : 1;
    for (long long i = 0; i < c.batch; i++) {
        Real *to = c.at + i * c.stride;
        must(BLAS(geam)(on.handle, CUBLAS_OP_N, CUBLAS_OP_N, c.rows, c.lead ? c.columns : 1, &alpha,
                        a + i * c.stride, lead, &beta, to, lead, to, lead));
    }
}

static inline void scale(Borrowed on, Real beta, View c) { combine(on, 0, c.at, beta, c); }

static inline Real dot(Borrowed on, View x, View y) {
    Real sum = 0;
    must(BLAS(dot)(on.handle, x.columns, x.at, x.lead, y.at, y.lead, &sum));
    return sum;
}

/* c = alpha a + beta c, for one matrix each. Either may be transposed. */
static inline void add_matrix(Borrowed on, Real alpha, View a, Real beta, View c) {
    a = c.operation == CUBLAS_OP_N ? a : transposed(a);
    must(BLAS(geam)(on.handle, a.operation, CUBLAS_OP_N, c.rows, c.columns, &alpha, a.at, a.lead,
                    &beta, c.at, c.lead, c.at, c.lead));
}

/* A copy without padding. */
static inline View packed(Borrowed on, View m) {
    View copy = {
        NULL, m.rows, m.columns, m.rows, m.operation, m.batch, (long long)m.rows * m.columns};
    copy = temporary_like(on, copy);
    for (int i = 0; i < m.batch; i++)
        add_matrix(on, 1, member(m, i), 0, member(copy, i));
    return copy;
}

/* The sum of the products of the entries, for two views of one layout. Each `dot` waits for the stream. */
static inline Real inner(Borrowed on, const Real *a, View c) {
    if (is_empty(c))
        return 0;
    c = merged(c);
    if (c.lead == c.rows && span_of_one(c) <= INT32_MAX)
        c.columns *= c.rows, c.rows = 1, c.lead = 1;
    if (c.rows == 1 && c.batch == 1)
        return dot(on, placed(c, (Real *)a), c);
    View x = packed(on, placed(c, (Real *)a)), y = packed(on, c);
    Real sum = 0;
    for (long long at = 0, count = x.stride * x.batch; at < count; at += INT32_MAX) {
        int piece = count - at < INT32_MAX ? (int)(count - at) : INT32_MAX;
        sum += dot(on, vector(x.at + at, piece, 1), vector(y.at + at, piece, 1));
    }
    release(on, x);
    release(on, y);
    return sum;
}

static inline View uploaded(Borrowed on, Real value) {
    View single = temporary_like(on, vector(NULL, 1, 1));
    upload(on.stream, single.at, &value, sizeof value);
    return single;
}

/* *to += value, on the device. */
static inline void add_number(Borrowed on, Real value, Real *to) {
    View single = uploaded(on, value);
    combine(on, 1, single.at, 1, vector(to, 1, 1));
    release(on, single);
}

/* y += alpha x, for vectors. With a step of zero, the library's threads would race for y. */
static inline void add(Borrowed on, Real alpha, View x, View y) {
    if (y.lead != 0) {
        must(BLAS(axpy)(on.handle, x.columns, &alpha, x.at, x.lead, y.at, y.lead));
    } else if (!is_empty(y)) {
        View one = uploaded(on, 1);
        add_number(on, alpha * dot(on, x, vector(one.at, x.columns, 0)), y.at);
        release(on, one);
    }
}

/* A batch of inputs may share its matrices, and then their adjoints add up. */
static inline bool members_may_overlap(View m) {
    long long stride = magnitude(m.stride);
    bool interleave = stride >= m.rows && stride * m.batch <= m.lead;
    return m.batch > 1 && stride < span_of_one(m) && !interleave;
}

static inline cublasStatus_t multiply(cublasHandle_t handle, int compute, const Real *alpha, View a,
                                      View b, const Real *beta, View c) {
    int depth = a.operation == CUBLAS_OP_N ? a.columns : a.rows;
    if (compute == USUAL_COMPUTE)
        return BLAS(gemm)(handle, a.operation, b.operation, c.rows, c.columns, depth, alpha, a.at,
                          a.lead, b.at, b.lead, beta, c.at, c.lead);
    return cublasGemmEx(handle, a.operation, b.operation, c.rows, c.columns, depth, alpha, a.at,
                        REAL_TYPE, a.lead, b.at, REAL_TYPE, b.lead, beta, c.at, REAL_TYPE, c.lead,
                        compute, CUBLAS_GEMM_DEFAULT);
}

static inline void add_stored_product(Borrowed on, Real alpha, View a, View b, View c) {
    Real one = 1;
    int depth = a.operation == CUBLAS_OP_N ? a.columns : a.rows;
    if (c.batch == 1)
        must(multiply(on.handle, on.compute, &alpha, a, b, &one, c));
    else
        must(BLAS(gemmStridedBatched)(on.handle, a.operation, b.operation, c.rows, c.columns, depth,
                                      &alpha, a.at, a.lead, a.stride, b.at, b.lead, b.stride, &one,
                                      c.at, c.lead, c.stride, c.batch));
}

/* c += alpha a b, for batches of matrices. */
static inline void add_product(Borrowed on, Real alpha, View a, View b, View c) {
    if (is_empty(a) || is_empty(b))
        return;
    if (c.operation != CUBLAS_OP_N)
        add_product(on, alpha, transposed(b), transposed(a), transposed(c));
    else if (!members_may_overlap(c))
        add_stored_product(on, alpha, a, b, c);
    else
        for (int i = 0; i < c.batch; i++)
            add_stored_product(on, alpha, member(a, i), member(b, i), member(c, i));
}

/* y += alpha a x */
static inline void add_image(Borrowed on, Real alpha, View a, View x, View y) {
    must(BLAS(gemv)(on.handle, a.operation, a.rows, a.columns, &alpha, a.at, a.lead, x.at, x.lead,
                    &(Real){1}, y.at, y.lead));
}

/* a += alpha x y' */
static inline void add_outer(Borrowed on, Real alpha, View x, View y, View a) {
    if (a.operation != CUBLAS_OP_N)
        add_outer(on, alpha, y, x, transposed(a));
    else
        must(BLAS(ger)(on.handle, a.rows, a.columns, &alpha, x.at, x.lead, y.at, y.lead, a.at,
                       a.lead));
}

#endif
