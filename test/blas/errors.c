// A routine without a rule, and an output in constant memory, are errors at the call.
// RUN: %check_error
#include <ad.h>

void dpptrf_(const char *uplo, const int *n, double *a, int *info);
void cblas_zhemv(int, int, int, const void *, const void *, int, const void *, int, const void *,
                 void *, int);
void cblas_dcopy(int n, const double *x, int incx, double *y, int incy);
double cblas_dnrm2(int n, const double *x);

static void packed(double *a) {
    int n = 1, info = 0;
    // CHECK-DAG: errors.c:[[@LINE+1]]:5: error: an active value goes into 'dpptrf_', which has no body here and no derivative rule
    dpptrf_("L", &n, a, &info);
}

static void hermitian(double *v) {
    // CHECK-DAG: errors.c:[[@LINE+1]]:5: error: an active value goes into 'cblas_zhemv'
    cblas_zhemv(102, 121, 1, v, v + 2, 1, v + 4, 1, v + 6, v + 8, 1);
}

static double other_prototype(const double *x) {
    // CHECK-DAG: errors.c:[[@LINE+1]]:12: error: an active value goes into 'cblas_dnrm2'
    return cblas_dnrm2(2, x);
}

static double through_workspace(const double *x, double *work) {
    // CHECK-DAG: errors.c:[[@LINE+1]]:5: error: 'cblas_dcopy' may store an active value in constant memory that is read back
    cblas_dcopy(2, x, 1, work, 1);
    return work[1];
}

void derive(double *x, double *dx, double *work) {
    __ad_autodiff(packed, x, dx);
    __ad_fwddiff(hermitian, x, dx);
    __ad_autodiff(other_prototype, x, dx);
    __ad_autodiff(through_workspace, x, dx, ad_const, work);
}
