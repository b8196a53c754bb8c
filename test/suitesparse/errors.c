// What would lose a derivative through the factors is refused.
// RUN: not %clang_ad -O1 -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: %clang_ad -DLATE %s -lcholmod -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s --check-prefix=PARTIAL
// RUN: not --crash %t update 2>&1 | FileCheck %s --check-prefix=UPDATE
#include <ad.h>
#include <suitesparse/cholmod.h>
#include <suitesparse/umfpack.h>

static int starts[] = {0, 1}, rows[] = {0};

static cholmod_factor *factor_of(double *a, cholmod_common *common) {
    cholmod_sparse m = {1, 1, 1, starts, rows, .x = a, .stype = 1, .xtype = 1, .packed = 1};
    cholmod_start(common);
    cholmod_factor *factor = cholmod_analyze(&m, common);
    cholmod_factorize(&m, factor, common);
    return factor;
}

#ifndef LATE
static double pivot(double a) {
    cholmod_common common;
    // CHECK-DAG: errors.c:[[@LINE+1]]:{{.*}}the factors of a sparse matrix have no derivative
    return *(double *)factor_of(&a, &common)->x;
}

static double determinant(double a) {
    void *symbolic = NULL, *numeric = NULL;
    double result = 0;
    umfpack_di_symbolic(1, 1, starts, rows, &a, &symbolic, NULL, NULL);
    umfpack_di_numeric(starts, rows, &a, symbolic, &numeric, NULL, NULL);
    // CHECK-DAG: errors.c:[[@LINE+1]]:{{.*}}'umfpack_di_get_determinant' has no body here
    umfpack_di_get_determinant(&result, NULL, numeric, NULL);
    return result;
}

void change_elsewhere(void *numeric);

static double changed_after(double b, void *numeric) {
    double x = 0;
    umfpack_di_solve(UMFPACK_A, NULL, NULL, NULL, &x, &b, numeric, NULL, NULL);
    // CHECK-DAG: errors.c:[[@LINE+1]]:{{.*}}'change_elsewhere' has no body here
    change_elsewhere(numeric);
    return x;
}

double slopes(void *numeric) {
    return __ad_autodiff(pivot, 2.0) + __ad_fwddiff(determinant, 2.0, 1.0) +
           __ad_autodiff(changed_after, 2.0, ad_const, numeric);
}
#else
static double solution(double a, int updates) {
    cholmod_common common;
    cholmod_factor *factor = factor_of(&a, &common);
    if (updates)
        // UPDATE: errors.c:[[@LINE+1]]:{{.*}}this call of CHOLMOD's has no derivative
        cholmod_rowdel(0, NULL, factor, &common);
    cholmod_dense *b = cholmod_ones(1, 1, CHOLMOD_REAL, &common);
    // PARTIAL: errors.c:[[@LINE+1]]:{{.*}}a solve with one factor of a sparse matrix
    return *(double *)cholmod_solve(CHOLMOD_D, factor, b, &common)->x;
}

int main(int argc, char **argv) {
    (void)argv;
    __ad_autodiff(solution, 2.0, argc > 1);
}
#endif
