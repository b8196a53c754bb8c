/* The kernel, and a model for each routine. A call with a rule cannot take structs, so these macros
 * spread a Call into arguments, and gather it again. */

/* Rules take the arguments of their call, whether they need them or not. */
#pragma clang diagnostic ignored "-Wunused-parameter"

#define ALONE(m)
#define WITH_SHADOW(m) , Real *d##m
#define WITH_STATE(m) , ad_state m##_state
#define VIEW(m, WITH)                                                                              \
    int m##_rows, int m##_columns, int m##_lead, int m##_operation, int m##_batch,                 \
        long long m##_stride, Real *m WITH(m)
#define OPERANDS(WITH)                                                                             \
    cublasHandle_t handle, Routine routine, int compute, Real *alpha WITH(alpha),                  \
        Real *beta WITH(beta), VIEW(a, WITH), VIEW(b, WITH), VIEW(c, WITH)
#define VIEW_WORDS(use) " value value value value value value " use REAL_WORD

#define SPREAD(m) (m).rows, (m).columns, (m).lead, (m).operation, (m).batch, (m).stride, (m).at
#define GATHER(m, at)                                                                              \
    (View) { at, m##_rows, m##_columns, m##_lead, m##_operation, m##_batch, m##_stride }
#define PRIMALS                                                                                    \
    (Call) { handle, routine, compute, alpha, beta, GATHER(a, a), GATHER(b, b), GATHER(c, c) }
#define DERIVATIVES                                                                                \
    (Call) { handle, routine, compute, dalpha, dbeta, GATHER(a, da), GATHER(b, db), GATHER(c, dc) }

enum { FIRST_VIEW = 5, VIEW_ARGUMENTS = 7 };

static cublasStatus_t kernel(OPERANDS(ALONE)) { return run(PRIMALS); }
static void before(OPERANDS(WITH_SHADOW)) { push(PRIMALS, DERIVATIVES); }

/* The tangent has gone ahead, and cannot follow a failure that the arguments did not foretell. */
static void after(OPERANDS(WITH_SHADOW), cublasStatus_t status) {
    if (dc && has_effect(PRIMALS))
        must(status);
}

static cublasStatus_t augment(ad_tape *tape, Saved **slot, OPERANDS(WITH_STATE)) {
    Saved saved = save(tape, PRIMALS, (States){alpha_state, beta_state, a_state, b_state, c_state});
    cublasStatus_t status = run(PRIMALS);
    saved.has_effect &= status == CUBLAS_STATUS_SUCCESS;
    *slot = ad_allocate(tape, sizeof saved);
    **slot = saved;
    return status;
}

static void reverse(const Saved *saved, OPERANDS(WITH_SHADOW)) { pull(saved, DERIVATIVES); }

static size_t extent(int index, OPERANDS(ALONE)) {
    if (index < FIRST_VIEW)
        return (index == FIRST_VIEW - 1 ? beta : alpha) ? sizeof(Real) : 0;
    View views[] = {GATHER(a, a), GATHER(b, b), GATHER(c, c)};
    return bytes_of(views[(index - FIRST_VIEW) / VIEW_ARGUMENTS]);
}

AD_LIBRARY_RULE(kernel,
                "value value value reads" REAL_WORD " reads" REAL_WORD VIEW_WORDS("reads")
                    VIEW_WORDS("reads") VIEW_WORDS("writes"),
                before, after, augment, reverse, extent);

static inline cublasStatus_t blend(cublasHandle_t handle, Routine routine, const Real *alpha,
                                   View a, View b, const Real *beta, View c) {
    return kernel(handle, routine, USUAL_COMPUTE, (Real *)alpha, (Real *)beta, SPREAD(a), SPREAD(b),
                  SPREAD(c));
}

#define ABSENT vector(NULL, 0, 1)

static cublasStatus_t model_dot(cublasHandle_t handle, int n, const Real *x, int incx,
                                const Real *y, int incy, Real *result) {
    return blend(handle, DOT, NULL, vector(x, n, incx), vector(y, n, incy), NULL,
                 vector(result, 1, 1));
}

static cublasStatus_t model_nrm2(cublasHandle_t handle, int n, const Real *x, int incx,
                                 Real *result) {
    return blend(handle, NRM2, NULL, vector(x, n, incx), ABSENT, NULL, vector(result, 1, 1));
}

static cublasStatus_t model_axpy(cublasHandle_t handle, int n, const Real *alpha, const Real *x,
                                 int incx, Real *y, int incy) {
    return blend(handle, AXPY, alpha, vector(x, n, incx), ABSENT, NULL, vector(y, n, incy));
}

static cublasStatus_t model_copy(cublasHandle_t handle, int n, const Real *x, int incx, Real *y,
                                 int incy) {
    return blend(handle, COPY, NULL, vector(x, n, incx), ABSENT, NULL, vector(y, n, incy));
}

static cublasStatus_t model_scal(cublasHandle_t handle, int n, const Real *alpha, Real *x,
                                 int incx) {
    return blend(handle, SCAL, NULL, ABSENT, ABSENT, alpha, vector(x, n, incx));
}

static cublasStatus_t model_gemv(cublasHandle_t handle, cublasOperation_t operation, int m, int n,
                                 const Real *alpha, const Real *a, int lda, const Real *x, int incx,
                                 const Real *beta, Real *y, int incy) {
    int rows = operation == CUBLAS_OP_N ? m : n, columns = operation == CUBLAS_OP_N ? n : m;
    return blend(handle, GEMV, alpha, matrices(a, operation, rows, columns, lda, 1, 0),
                 vector(x, columns, incx), beta, vector(y, rows, incy));
}

static cublasStatus_t model_gemm(cublasHandle_t handle, cublasOperation_t of_a,
                                 cublasOperation_t of_b, int m, int n, int k, const Real *alpha,
                                 const Real *a, int lda, const Real *b, int ldb, const Real *beta,
                                 Real *c, int ldc) {
    return blend(handle, GEMM, alpha, matrices(a, of_a, m, k, lda, 1, 0),
                 matrices(b, of_b, k, n, ldb, 1, 0), beta,
                 matrices(c, CUBLAS_OP_N, m, n, ldc, 1, 0));
}

static cublasStatus_t model_batched(cublasHandle_t handle, cublasOperation_t of_a,
                                    cublasOperation_t of_b, int m, int n, int k, const Real *alpha,
                                    const Real *a, int lda, long long stride_a, const Real *b,
                                    int ldb, long long stride_b, const Real *beta, Real *c, int ldc,
                                    long long stride_c, int batch) {
    return blend(handle, GEMM_BATCHED, alpha, matrices(a, of_a, m, k, lda, batch, stride_a),
                 matrices(b, of_b, k, n, ldb, batch, stride_b), beta,
                 matrices(c, CUBLAS_OP_N, m, n, ldc, batch, stride_c));
}

static cublasStatus_t model_geam(cublasHandle_t handle, cublasOperation_t of_a,
                                 cublasOperation_t of_b, int m, int n, const Real *alpha,
                                 const Real *a, int lda, const Real *beta, const Real *b, int ldb,
                                 Real *c, int ldc) {
    return blend(handle, GEAM, alpha, matrices(a, of_a, m, n, lda, 1, 0),
                 matrices(b, of_b, m, n, ldb, 1, 0), beta,
                 matrices(c, CUBLAS_OP_N, m, n, ldc, 1, 0));
}

#ifndef IN_DOUBLE
/* The branches fold where the types are constants. From sm_80 on, the library ignores `algorithm`. */
static cublasStatus_t model_gemm_ex(cublasHandle_t handle, cublasOperation_t of_a,
                                    cublasOperation_t of_b, int m, int n, int k, const void *alpha,
                                    const void *a, cudaDataType a_type, int lda, const void *b,
                                    cudaDataType b_type, int ldb, const void *beta, void *c,
                                    cudaDataType c_type, int ldc, cublasComputeType_t compute,
                                    cublasGemmAlgo_t algorithm) {
    bool is_uniform = a_type == b_type && a_type == c_type;
    if (is_uniform && a_type == CUDA_R_64F)
        return cublasDgemm(handle, of_a, of_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    if (!is_uniform || a_type != CUDA_R_32F)
        return cublasGemmEx(handle, of_a, of_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb,
                            beta, c, c_type, ldc, compute, algorithm);
    View x = matrices(a, of_a, m, k, lda, 1, 0), y = matrices(b, of_b, k, n, ldb, 1, 0);
    View z = matrices(c, CUBLAS_OP_N, m, n, ldc, 1, 0);
    return kernel(handle, GEMM, (int)compute, (Real *)alpha, (Real *)beta, SPREAD(x), SPREAD(y),
                  SPREAD(z));
}

AD_MODEL(cublasGemmEx, model_gemm_ex);
#endif

AD_MODEL(BLAS(geam), model_geam);
AD_MODEL(BLAS(dot), model_dot);
AD_MODEL(BLAS(nrm2), model_nrm2);
AD_MODEL(BLAS(axpy), model_axpy);
AD_MODEL(BLAS(copy), model_copy);
AD_MODEL(BLAS(scal), model_scal);
AD_MODEL(BLAS(gemv), model_gemv);
AD_MODEL(BLAS(gemm), model_gemm);
AD_MODEL(BLAS(gemmStridedBatched), model_batched);
