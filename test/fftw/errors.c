// A plan that cannot be differentiated ends the program at its call, and plain calls still work.
// RUN: %clang_ad -O1 -c %s -o %t.o && %clang %t.o -lfftw3 -lm -o %t
// RUN: not --crash %t guru64 2>&1 | FileCheck %s --check-prefixes=CHECK,UNSEEN
// RUN: not --crash %t negative 2>&1 | FileCheck %s --check-prefixes=CHECK,NEGATIVE
// RUN: not --crash %t deep 2>&1 | FileCheck %s --check-prefix=DOUBT
// RUN: not --crash %t pool 2>&1 | FileCheck %s --check-prefix=DOUBT
// RUN: %clang %t.o -l:libfftw3.a -lm -o %t
// RUN: not --crash %t static 2>&1 | FileCheck %s --check-prefixes=CHECK,UNSEEN
#include <ad.h>
#include <fftw3.h>
#include <stdio.h>

enum { N = 4 };

// CHECK: plain: 10
static double sum(const double *x, double *work, fftw_plan plan) {
    for (int i = 0; i < N; i++)
        work[i] = work[N + i] = x[i];
    // UNSEEN: errors.c:[[@LINE+2]]:{{.*}}libad has not seen this plan of FFTW's being made
    // NEGATIVE: errors.c:[[@LINE+1]]:{{.*}}has a negative stride
    fftw_execute(plan);
    return work[0];
}

typedef struct {
    double *array;
} Inner;

typedef struct {
    Inner *inner;
} Outer;

// DOUBT: errors.c:[[@LINE+1]]:{{.*}}keeps an array that may lie in memory under ad_dup
static void run(Outer *outer, fftw_plan plan) { (void)outer, fftw_execute(plan); }
static void run_beside(double *work, fftw_plan plan) { (void)work, run(NULL, plan); }

int main(int argc, char **argv) {
    double x[N] = {1, 2, 3, 4}, dx[N] = {0}, work[2 * N], dwork[2 * N] = {0};
    fftw_r2r_kind kind = FFTW_R2HC;
    fftw_plan plan = fftw_plan_r2r_1d(N, work, work, kind, FFTW_ESTIMATE);
    char choice = argv[argc - 1][0];
    if (choice != 's')
        fftw_destroy_plan(plan); /* so the next may have its address */
    if (choice == 'g')
        plan = fftw_plan_guru64_r2r(1, &(fftw_iodim64){N, 1, 1}, 0, NULL, work, work, &kind,
                                    FFTW_ESTIMATE);
    if (choice == 'n')
        plan = fftw_plan_guru_r2r(1, &(fftw_iodim){N, -1, 1}, 0, NULL, work + 2 * N - 1, work,
                                  &kind, FFTW_ESTIMATE);
    if (choice == 'd') {
        static double deep[N], shadow[N];
        __ad_autodiff(run, &(Outer){&(Inner){deep}}, &(Outer){&(Inner){shadow}}, ad_const,
                      fftw_plan_r2r_1d(N, deep, deep, kind, FFTW_ESTIMATE));
    }
    if (choice == 'p') /* the shadow has room for the array, but need not be meant for it */
        __ad_autodiff(run_beside, work, (double[3 * N]){0}, ad_const,
                      fftw_plan_r2r_1d(N, work + N, work + N, kind, FFTW_ESTIMATE));
    fprintf(stderr, "plain: %g\n", sum(x, work, plan));
    __ad_autodiff(sum, x, dx, work, dwork, ad_const, plan);
}
