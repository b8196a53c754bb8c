// Each routine of cuBLAS, by all of its operands, in both pointer modes and on a stream that nothing
// else orders; with steps, padding, shared matrices, constants, and calls that are rejected.
// REQUIRES: cublas
// REDEFINE: %{cuda_libraries} = -lcublas
// RUN: %check_cuda_c
// REDEFINE: %{flags} = -DIN_FLOAT -O0
// RUN: %check_cuda_c
#ifdef IN_FLOAT
#define REAL float
#define BLAS(name) cublasS##name
#define TYPE CUDA_R_32F
#define COMPUTE CUBLAS_COMPUTE_32F
#else
#define REAL double
#define BLAS(name) cublasD##name
#define TYPE CUDA_R_64F
#define COMPUTE CUBLAS_COMPUTE_64F
#endif

enum { A = 0, B = 60, C = 120, SCALARS = 180, ON_HOST = 3, ON_DEVICE = SCALARS + ON_HOST };

#include "Inputs/on_device.h"

#include <cublas_v2.h>

static cublasHandle_t handle;

/* The lowest bit of a variant picks the pointer mode. */
static REAL *scalars(int variant, REAL *d, REAL *h) {
    MUST(cublasSetPointerMode(handle, (cublasPointerMode_t)(variant & 1)));
    return variant & 1 ? d + SCALARS : h;
}

static void vectors(int variant, REAL *d, REAL *h) {
    REAL *s = scalars(variant, d, h);
    int step = variant / 2 - 2;
    MUST(BLAS(axpy)(handle, 5, s, d + A, step, d + B, -2));
    MUST(BLAS(dot)(handle, 5, d + A, step, d + B, 2, s + 2));
    MUST(BLAS(scal)(handle, 5, s + 1, d + A, step));
    MUST(BLAS(axpy)(handle, 4, s + 1, d + C, 1, d + C, 1));
    MUST(BLAS(nrm2)(handle, 6, d + C, step, s));
    MUST(BLAS(dot)(handle, 3, d + C, 1, d + C, 1, s + 1));
    MUST(BLAS(copy)(handle, 5, d + B, step, d + C, 3));
    MUST(BLAS(copy)(handle, 5, d + B, 2, d + B, 2));
}

static void matrix_vector(int variant, REAL *d, REAL *h) {
    REAL *s = scalars(variant, d, h);
    cublasOperation_t operation = (cublasOperation_t)(variant / 2 % 3);
    int step = variant < 6 ? 1 : -2, columns = variant < 12 ? 4 : 0;
    MUST(BLAS(gemv)(handle, operation, 3, columns, s, d + A, 5, d + B, step, s + 1, d + C, -step));
    MUST(BLAS(gemv)(handle, operation, 2, 2, s, d + C, 2, d + B, 1, s + 2, d + A, 1));
}

static void products(int variant, REAL *d, REAL *h) {
    REAL *s = scalars(variant, d, h);
    cublasOperation_t of_a = variant >> 1 & 1, of_b = variant >> 2 & 1;
    int lead = variant & 8 ? 4 : 3, apart = variant & 16 ? 0 : 17;
    MUST(BLAS(gemmStridedBatched)(handle, of_a, of_b, 3, 2, 3, s, d + A, lead, apart, d + B, lead,
                                  12, s + 1, d + C, lead, variant & 16 ? 2 * lead : 9, 3));
    MUST(BLAS(gemm)(handle, of_b, of_a, 2, 3, variant & 8 ? 4 : 0, s + 2, d + C, 4, d + C, 4, s,
                    d + B, lead));
}

static void sums(int variant, REAL *d, REAL *h) {
    REAL *s = scalars(variant, d, h);
    cublasOperation_t of_a = variant >> 1 & 1, of_b = variant >> 2 & 1;
    MUST(BLAS(geam)(handle, of_a, of_b, 3, 2, s, d + A, 4, s + 1, d + B, 3, d + C, 5));
    MUST(BLAS(geam)(handle, of_a, CUBLAS_OP_N, 2, 3, s + 2, d + C, 5, s, d + B, 3, d + B, 3));
    MUST(cublasGemmEx(handle, of_b, of_a, 2, 3, 2, s, d + B, TYPE, 3, d + C, TYPE, 5, s + 1, d + A,
                      TYPE, 4, COMPUTE, CUBLAS_GEMM_DEFAULT));
}

static void transfers(int variant, REAL *d, REAL *h) {
    REAL near[12];
    MUST(cublasGetMatrix(2, 3, sizeof *d, d + A, 3 + variant, near, 2));
    MUST(cublasGetMatrixAsync(2, 2, sizeof *d, d + B, 2, near + 6, 2, NULL));
    MUST(cublasGetVector(2, sizeof *d, d + C, 1 + variant, near + 10, 1));
    for (int i = 0; i < 12; i++)
        near[i] *= near[(i + 5) % 12];
    MUST(cublasSetVector(4, sizeof *d, near, 3, d + C, 1 + variant));
    MUST(cublasSetVectorAsync(3, sizeof *d, h, 1, d + A, 2, NULL));
    MUST(cublasSetMatrix(3, 2, sizeof *d, near + 1, 4, d + B, 5));
    MUST(cublasSetMatrixAsync(2, 2, sizeof *d, near + 8, 2, d + A + 20, 2 + variant, NULL));
    MUST(cublasGetVectorAsync(2, sizeof *d, d + B, 5, h, 2, NULL));
    MUST(cudaDeviceSynchronize());
}

/* A result on the device takes the place of one of its operands' entries. */
static void onto_operand(int variant, REAL *d, REAL *h) {
    scalars(1, d, h);
    MUST(BLAS(dot)(handle, 4, d + A, 1, d + B, 1, d + (variant ? A : B) + 2));
}

static void rejected(int variant, REAL *d, REAL *h) {
    REAL *s = scalars(variant, d, h);
    MUST(BLAS(gemm)(handle, CUBLAS_OP_N, CUBLAS_OP_N, 3, 3, 3, s, d + A, 2, d + B, 3, s + 1, d + C,
                    3) != CUBLAS_STATUS_INVALID_VALUE);
    MUST(BLAS(gemv)(handle, CUBLAS_OP_N, 3, 3, s, d + A, 3, d + B, 0, s + 1, d + C, 1) !=
         CUBLAS_STATUS_INVALID_VALUE);
    MUST(BLAS(scal)(NULL, 3, s, d + A, 1) != CUBLAS_STATUS_NOT_INITIALIZED);
}

/* All that it uses is gone before the reverse sweep starts, and its result starts as NaN. */
static void self_contained(int variant, REAL *d, REAL *h) {
    cublasHandle_t own = NULL;
    cudaStream_t stream = NULL;
    REAL *product = NULL, gain = h[0] * h[1], zero = 0, norm = 0;
    MUST(cublasCreate(&own));
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cublasSetStream(own, stream));
    MUST(cudaMalloc((void **)&product, 9 * sizeof *product));
    for (int i = 0; i <= variant; i++) {
        MUST(BLAS(gemm)(own, CUBLAS_OP_N, CUBLAS_OP_T, 3, 3, 2, &gain, d + A + i, 3, d + B, 3,
                        &zero, product, 3));
        MUST(BLAS(nrm2)(own, 9, product, 1, &norm));
        gain = 1 / norm;
    }
    h[2] = norm;
    MUST(cudaFree(product));
    MUST(cublasDestroy(own));
    MUST(cudaStreamDestroy(stream));
}

DEFINE_CHECK(vectors)
DEFINE_CHECK(matrix_vector)
DEFINE_CHECK(products)
DEFINE_CHECK(sums)
DEFINE_CHECK(transfers)
DEFINE_CHECK(onto_operand)
DEFINE_CHECK(rejected)
DEFINE_CHECK(self_contained)

static REAL square_of_image(cublasHandle_t with, const REAL *a, const REAL *x, REAL *y) {
    REAL one = 1, zero = 0, square = 0;
    MUST(BLAS(gemv)(with, CUBLAS_OP_N, 2, 2, &one, a, 2, x, 1, &zero, y, 1));
    MUST(BLAS(dot)(with, 2, y, 1, y, 1, &square));
    return square;
}

/* The gradient of |a x|^2 is 2 a' a x, though the caller wipes all between the halves. */
static void check_halves(void) {
    REAL host[12] = {1, 2, 3, 4, 5, 6}, *d = NULL;
    MUST(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    MUST(cudaMalloc((void **)&d, sizeof host));
    MUST(cudaMemcpy(d, host, sizeof host, cudaMemcpyDefault));
    MUST(cudaDeviceSynchronize());
#define ARGUMENTS                                                                                  \
    ad_const, handle, ad_const, d, ad_dup, d + 4, d + 8, d + 10, ad_scratch, d + 6, 2 * sizeof *d
    ad_tape *tape = __ad_augment(square_of_image, ad_width, 2, ARGUMENTS);
    MUST(cudaMemset(d, 0, 8 * sizeof *d));
    MUST(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    __ad_reverse(square_of_image, tape, ad_width, 2, ad_seed, 1, -2, ARGUMENTS);
    MUST(cudaMemcpy(host, d, sizeof host, cudaMemcpyDefault));
    check_array("split mode", (double[]){host[8], host[9], host[10], host[11]},
                (double[]){182, 410, -364, -820}, 4, 0);
    cublasPointerMode_t mode = CUBLAS_POINTER_MODE_HOST;
    MUST(cublasGetPointerMode(handle, &mode));
    check_close("the pointer mode", mode, CUBLAS_POINTER_MODE_DEVICE, 0);
    MUST(cudaFree(d));
}

static void power(int steps, REAL *d, REAL *h) {
    for (int i = 0; i < steps; i++) {
        REAL norm = 0, zero = 0;
        MUST(BLAS(gemv)(handle, CUBLAS_OP_N, 7, 7, h, d + A, 7, d + B, 1, &zero, d + C, 1));
        MUST(BLAS(nrm2)(handle, 7, d + C, 1, &norm));
        MUST(BLAS(axpy)(handle, 7, &(REAL){1 / norm / (i + 1)}, d + C, 1, d + B, 1));
    }
}

DEFINE_CHECK(power)

static void power_in_budget(int steps, REAL *d, REAL *dd, REAL *h, REAL *dh) {
    __ad_autodiff(power, ad_budget, 16000, steps, d, dd, h, dh);
}

static REAL square(const REAL *x) {
    REAL result = 0;
    MUST(BLAS(dot)(handle, 2, x, 1, x, 1, &result));
    return result;
}

static double slope(const REAL *x, const REAL *dx) { return __ad_fwddiff(square, x, dx); }

/* This tangent is made of routines that have rules, so it has a tangent too. */
static void check_second_order(void) {
    REAL host[6] = {1, 2, 3, 4, 5, 6}, *d = NULL;
    MUST(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    MUST(cudaMalloc((void **)&d, sizeof host));
    MUST(cudaMemcpy(d, host, sizeof host, cudaMemcpyDefault));
    MUST(cudaDeviceSynchronize());
    check_close("second order", __ad_fwddiff(slope, d, d + 2, ad_const, d + 4), 78, 0);
    MUST(cudaFree(d));
}

int main(void) {
    cudaStream_t stream = NULL;
    MUST(cublasCreate(&handle));
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cublasSetStream(handle, stream));
    check_vectors(10);
    check_matrix_vector(14);
    check_products(32);
    check_sums(8);
    check_transfers(2);
    check_onto_operand(2);
    check_rejected(2);
    check_self_contained(3);
    check_halves();
    check_second_order();
    check_power(2);
    check_runs("budget", 30, power_plain, power_forward, power_in_budget);
    MUST(cublasDestroy(handle));
    return check_status();
}
