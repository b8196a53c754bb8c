/* A stand-in for cuBLAS, written from its header and documentation. A call is queued on its handle's
 * stream. What the library would reject gets its status; what would fault or race ends the run. */
#include "emulator.h"

#include <cublas_v2.h>
#include <math.h>
#include <stdlib.h>

struct cublasContext {
    cudaStream_t stream;
    cublasPointerMode_t mode;
    int device;
    bool allows_tf32, is_destroyed;
};

/* Entry (i, j) of member k is at i down + j across + k apart. */
typedef struct {
    const char *at;
    long long down, across, apart;
} Operand;

typedef struct {
    const void *on_device;
    double value;
} Scalar;

/* c [m, n] = alpha a [m, k] b [k, n] + beta old [m, n], where an absent b is the identity. */
typedef struct {
    size_t unit;
    int m, n, k, batch;
    Scalar alpha, beta;
    Operand a, b, old, c;
    bool takes_root, ends_on_host;
    bool may_round; /* its factors, to TF32 */
} Work;

static const Scalar zero = {NULL, 0}, one = {NULL, 1};
static int live_handles;

__attribute__((destructor)) static void check_handles(void) {
    if (live_handles && !getenv("EMULATOR_ALLOW_LEAKS"))
        emulator_fail("a handle of cuBLAS was never destroyed");
}

static bool is_handle(cublasHandle_t handle) {
    if (handle && handle->is_destroyed)
        emulator_fail("cuBLAS got a handle that was destroyed");
    return handle;
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = calloc(1, sizeof **handle);
    (*handle)->device = emulator_device();
    live_handles++;
    return CUBLAS_STATUS_SUCCESS;
}

#define ON_HANDLE(statement)                                                                       \
    return is_handle(handle) ? (statement, CUBLAS_STATUS_SUCCESS) : CUBLAS_STATUS_NOT_INITIALIZED

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    ON_HANDLE((cudaDeviceSynchronize(), live_handles--, handle->is_destroyed = true));
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
    ON_HANDLE(handle->stream = streamId);
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t *streamId) {
    ON_HANDLE(*streamId = handle->stream);
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
    if (mode > CUBLAS_POINTER_MODE_DEVICE)
        return CUBLAS_STATUS_INVALID_VALUE;
    ON_HANDLE(handle->mode = mode);
}

cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t *mode) {
    ON_HANDLE(*mode = handle->mode);
}

const char *cublasGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ? "the operation completed successfully" : "an error";
}

static const char *entry(const Work *w, Operand x, int i, int j, int k) {
    return x.at + (i * x.down + j * x.across + k * x.apart) * (long long)w->unit;
}

static void check_reach(const Work *w, Operand x, int rows, int columns) {
    for (int corner = 0; corner < 8 && rows && columns; corner++)
        if (!emulator_is_device(entry(w, x, corner & 1 ? rows - 1 : 0, corner & 2 ? columns - 1 : 0,
                                      corner & 4 ? w->batch - 1 : 0),
                                w->unit))
            emulator_fail("an operand of cuBLAS reaches outside device memory");
}

static double number(const Work *w, const void *at) {
    return w->unit == sizeof(float) ? *(const float *)at : *(const double *)at;
}

static double value_of(const Work *w, Scalar scalar) {
    if (scalar.on_device && !emulator_is_device(scalar.on_device, w->unit))
        emulator_fail("a scalar of cuBLAS is not on the device, as its pointer mode says");
    return scalar.on_device ? number(w, scalar.on_device) : scalar.value;
}

static double term(const Work *w, int i, int j, int member) {
    if (!w->b.at && w->k)
        return number(w, entry(w, w->a, i, j, member));
    double sum = 0;
    for (int l = 0; l < w->k; l++) {
        double a = number(w, entry(w, w->a, i, l, member));
        double b = number(w, entry(w, w->b, l, j, member));
        sum += w->may_round ? emulator_tf32(a) * emulator_tf32(b) : a * b;
    }
    return w->takes_root ? sqrt(sum) : sum;
}

/* All is read before anything is written, so results that overlap lose updates, as on a device. */
static void run(void *arguments) {
    const Work *w = arguments;
    double alpha = value_of(w, w->alpha), beta = value_of(w, w->beta);
    if (alpha != 0 && w->k)
        check_reach(w, w->a, w->m, w->b.at ? w->k : w->n);
    if (alpha != 0 && w->b.at)
        check_reach(w, w->b, w->k, w->n);
    if (beta != 0)
        check_reach(w, w->old, w->m, w->n);
    if (!w->ends_on_host)
        check_reach(w, w->c, w->m, w->n);
    int count = w->m * w->n * w->batch;
    double *results = calloc(count, sizeof *results);
    for (int at = 0; at < 2 * count; at++) {
        int index = at % count, i = index % w->m, j = index / w->m % w->n, k = index / w->m / w->n;
        if (at < count)
            results[index] = (alpha != 0 ? alpha * term(w, i, j, k) : 0) +
                             (beta != 0 ? beta * number(w, entry(w, w->old, i, j, k)) : 0);
        else if (w->unit == sizeof(float))
            *(float *)entry(w, w->c, i, j, k) = (float)results[index];
        else
            *(double *)entry(w, w->c, i, j, k) = results[index];
    }
    free(results);
}

/* A scalar on the host is read at once. */
static Scalar scalar_at(cublasHandle_t handle, const Work *w, const void *at, Scalar otherwise) {
    if (!at)
        return otherwise;
    return handle->mode == CUBLAS_POINTER_MODE_DEVICE ? (Scalar){at, 0}
                                                      : (Scalar){NULL, number(w, at)};
}

static cublasStatus_t submit(cublasHandle_t handle, bool is_valid, const void *alpha,
                             const void *beta, Work w) {
    if (!is_handle(handle))
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (!is_valid)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (w.m <= 0 || w.n <= 0 || w.batch <= 0)
        return CUBLAS_STATUS_SUCCESS;
    if (handle->device != emulator_device())
        emulator_fail("a handle of cuBLAS is used on another device than its own");
    w.may_round &= w.unit == sizeof(float) && handle->allows_tf32;
    w.alpha = scalar_at(handle, &w, alpha, w.alpha);
    w.beta = scalar_at(handle, &w, beta, w.beta);
    w.old = w.old.at ? w.old : w.c;
    emulator_enqueue(handle->stream, run, &w, sizeof w);
    if (w.ends_on_host)
        cudaStreamSynchronize(handle->stream);
    return CUBLAS_STATUS_SUCCESS;
}

static Operand column(size_t unit, const void *at, int count, int step) {
    long long first = step < 0 && count > 0 ? (1LL - count) * step : 0;
    return (Operand){at ? (const char *)at + first * unit : NULL, step, 0, 0};
}

static Operand turned(Operand x) { return (Operand){x.at, x.across, x.down, x.apart}; }

static Operand matrix(const void *at, cublasOperation_t operation, int lead, long long apart) {
    Operand stored = {at, 1, lead, apart};
    return operation == CUBLAS_OP_N ? stored : turned(stored);
}

static bool fits(cublasOperation_t operation, int rows, int columns, int lead) {
    return operation <= CUBLAS_OP_C && rows >= 0 && columns >= 0 && lead >= 1 &&
           lead >= (operation == CUBLAS_OP_N ? rows : columns);
}

static cublasStatus_t reduce(size_t unit, cublasHandle_t handle, int n, const void *x, int incx,
                             const void *y, int incy, void *result, bool takes_root) {
    bool ends_on_host = is_handle(handle) && handle->mode == CUBLAS_POINTER_MODE_HOST;
    if (ends_on_host && emulator_memory_type(result) == cudaMemoryTypeDevice)
        emulator_fail("a result of cuBLAS is not on the host, as its pointer mode says");
    return submit(handle, result, NULL, NULL,
                  (Work){unit, 1, 1, n > 0 ? n : 0, 1, one, zero, turned(column(unit, x, n, incx)),
                         column(unit, y, n, incy), .c = {.at = result}, takes_root, ends_on_host});
}

/* In place, the result must be laid out as that input is. */
static bool may_alias(const void *input, cublasOperation_t operation, int lead, const void *c,
                      int ldc) {
    return input != c || (operation == CUBLAS_OP_N && lead == ldc);
}

#define Handle cublasHandle_t handle
#define Operation cublasOperation_t
#define ROUTINES(T, name)                                                                          \
    cublasStatus_t name(dot)(Handle, int n, const T *x, int incx, const T *y, int incy,            \
                             T *result) {                                                          \
        return reduce(sizeof(T), handle, n, x, incx, y, incy, result, false);                      \
    }                                                                                              \
    cublasStatus_t name(nrm2)(Handle, int n, const T *x, int incx, T *result) {                    \
        return reduce(sizeof(T), handle, incx > 0 ? n : 0, x, incx, x, incx, result, true);        \
    }                                                                                              \
    cublasStatus_t name(axpy)(Handle, int n, const T *alpha, const T *x, int incx, T *y,           \
                              int incy) {                                                          \
        return submit(handle, alpha, alpha, NULL,                                                  \
                      (Work){sizeof(T), n, 1, 1, 1, one, one, column(sizeof(T), x, n, incx),       \
                             .c = column(sizeof(T), y, n, incy)});                                 \
    }                                                                                              \
    cublasStatus_t name(copy)(Handle, int n, const T *x, int incx, T *y, int incy) {               \
        return submit(handle, true, NULL, NULL,                                                    \
                      (Work){sizeof(T), n, 1, 1, 1, one, zero, column(sizeof(T), x, n, incx),      \
                             .c = column(sizeof(T), y, n, incy)});                                 \
    }                                                                                              \
    cublasStatus_t name(scal)(Handle, int n, const T *alpha, T *x, int incx) {                     \
        Operand v = column(sizeof(T), x, n, incx);                                                 \
        return submit(handle, alpha, alpha, NULL,                                                  \
                      (Work){sizeof(T), incx > 0 ? n : 0, 1, 1, 1, one, zero, v, .c = v});         \
    }                                                                                              \
    cublasStatus_t name(gemv)(Handle, Operation trans, int m, int n, const T *alpha, const T *A,   \
                              int lda, const T *x, int incx, const T *beta, T *y, int incy) {      \
        int rows = trans == CUBLAS_OP_N ? m : n, depth = m + n - rows;                             \
        return submit(                                                                             \
            handle, fits(trans, rows, depth, lda) && incx && incy && alpha && beta, alpha, beta,   \
            (Work){sizeof(T), depth ? rows : 0, 1, depth, 1, one, one, matrix(A, trans, lda, 0),   \
                   column(sizeof(T), x, depth, incx), .c = column(sizeof(T), y, rows, incy)});     \
    }                                                                                              \
    cublasStatus_t name(ger)(Handle, int m, int n, const T *alpha, const T *x, int incx,           \
                             const T *y, int incy, T *A, int lda) {                                \
        return submit(handle, fits(CUBLAS_OP_N, m, n, lda) && incx && incy && alpha, alpha, NULL,  \
                      (Work){sizeof(T), m, n, 1, 1, one, one, column(sizeof(T), x, m, incx),       \
                             turned(column(sizeof(T), y, n, incy)),                                \
                             .c = matrix(A, CUBLAS_OP_N, lda, 0)});                                \
    }                                                                                              \
    cublasStatus_t name(geam)(Handle, Operation transa, Operation transb, int m, int n,            \
                              const T *alpha, const T *A, int lda, const T *beta, const T *B,      \
                              int ldb, T *C, int ldc) {                                            \
        bool is_valid = fits(transa, m, n, lda) && fits(transb, m, n, ldb) && alpha && beta &&     \
                        fits(CUBLAS_OP_N, m, n, ldc) && may_alias(A, transa, lda, C, ldc) &&       \
                        may_alias(B, transb, ldb, C, ldc);                                         \
        return submit(handle, is_valid, alpha, beta,                                               \
                      (Work){sizeof(T), m, n, 1, 1, one, one, matrix(A, transa, lda, 0),           \
                             .old = matrix(B, transb, ldb, 0), matrix(C, CUBLAS_OP_N, ldc, 0)});   \
    }                                                                                              \
    cublasStatus_t name(gemmStridedBatched)(                                                       \
        Handle, Operation transa, Operation transb, int m, int n, int k, const T *alpha,           \
        const T *A, int lda, long long strideA, const T *B, int ldb, long long strideB,            \
        const T *beta, T *C, int ldc, long long strideC, int batchCount) {                         \
        bool is_valid = fits(transa, m, k, lda) && fits(transb, k, n, ldb) && alpha && beta &&     \
                        fits(CUBLAS_OP_N, m, n, ldc) && batchCount >= 0;                           \
        return submit(handle, is_valid, alpha, beta,                                               \
                      (Work){sizeof(T), m, n, k, batchCount, one, one,                             \
                             matrix(A, transa, lda, strideA), matrix(B, transb, ldb, strideB),     \
                             .c = matrix(C, CUBLAS_OP_N, ldc, strideC), .may_round = true});       \
    }                                                                                              \
    cublasStatus_t name(gemm)(Handle, Operation transa, Operation transb, int m, int n, int k,     \
                              const T *alpha, const T *A, int lda, const T *B, int ldb,            \
                              const T *beta, T *C, int ldc) {                                      \
        return name(gemmStridedBatched)(handle, transa, transb, m, n, k, alpha, A, lda, 0, B, ldb, \
                                        0, beta, C, ldc, 0, 1);                                    \
    }

#define SINGLE(name) cublasS##name
#define DOUBLE(name) cublasD##name
ROUTINES(float, SINGLE)
ROUTINES(double, DOUBLE)

/* The fast compute types only allow a lower precision. */
cublasStatus_t cublasGemmEx(Handle, Operation transa, Operation transb, int m, int n, int k,
                            const void *alpha, const void *A, cudaDataType Atype, int lda,
                            const void *B, cudaDataType Btype, int ldb, const void *beta, void *C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo) {
    (void)algo;
    bool is_double =
        computeType == CUBLAS_COMPUTE_64F || computeType == CUBLAS_COMPUTE_64F_PEDANTIC;
    bool is_narrow =
        computeType == CUBLAS_COMPUTE_16F || computeType == CUBLAS_COMPUTE_16F_PEDANTIC ||
        computeType == CUBLAS_COMPUTE_32I || computeType == CUBLAS_COMPUTE_32I_PEDANTIC;
    if (is_narrow || Atype != Btype || Atype != Ctype ||
        Atype != (is_double ? CUDA_R_64F : CUDA_R_32F))
        return CUBLAS_STATUS_NOT_SUPPORTED;
    return is_double
               ? cublasDgemm(handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc)
               : cublasSgemm(handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc);
}

cublasStatus_t cublasSetMathMode(Handle, cublasMath_t mode) {
    ON_HANDLE(handle->allows_tf32 = mode == CUBLAS_TF32_TENSOR_OP_MATH);
}

#define COPIES(Verb, kind)                                                                         \
    cublasStatus_t cublas##Verb##MatrixAsync(int rows, int cols, int elemSize, const void *A,      \
                                             int lda, void *B, int ldb, cudaStream_t stream) {     \
        if (rows < 0 || cols < 0 || elemSize <= 0 || lda <= 0 || ldb <= 0)                         \
            return CUBLAS_STATUS_INVALID_VALUE;                                                    \
        size_t unit = elemSize;                                                                    \
        return cudaMemcpy2DAsync(B, ldb * unit, A, lda * unit, rows * unit, cols, kind, stream)    \
                   ? CUBLAS_STATUS_MAPPING_ERROR                                                   \
                   : CUBLAS_STATUS_SUCCESS;                                                        \
    }                                                                                              \
    cublasStatus_t cublas##Verb##Matrix(int rows, int cols, int elemSize, const void *A, int lda,  \
                                        void *B, int ldb) {                                        \
        cublasStatus_t status =                                                                    \
            cublas##Verb##MatrixAsync(rows, cols, elemSize, A, lda, B, ldb, NULL);                 \
        return cudaStreamSynchronize(NULL), status;                                                \
    }                                                                                              \
    cublasStatus_t cublas##Verb##VectorAsync(int n, int elemSize, const void *x, int incx,         \
                                             void *y, int incy, cudaStream_t stream) {             \
        return cublas##Verb##MatrixAsync(1, n, elemSize, x, incx, y, incy, stream);                \
    }                                                                                              \
    cublasStatus_t cublas##Verb##Vector(int n, int elemSize, const void *x, int incx, void *y,     \
                                        int incy) {                                                \
        return cublas##Verb##Matrix(1, n, elemSize, x, incx, y, incy);                             \
    }

COPIES(Set, cudaMemcpyHostToDevice)
COPIES(Get, cudaMemcpyDeviceToHost)
