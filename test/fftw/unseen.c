// Code without a body could run the plan.
// RUN: %check_error
#include <ad.h>
#include <fftw3.h>

void run_elsewhere(fftw_plan plan);

static double transformed(double x) {
    double data[2];
    fftw_plan plan = fftw_plan_r2r_1d(2, data, data, FFTW_DHT, FFTW_ESTIMATE);
    data[0] = data[1] = x;
    // CHECK: unseen.c:[[@LINE+1]]:{{.*}}'run_elsewhere' has no body here
    run_elsewhere(plan);
    return data[0];
}

double slope(void) { return __ad_autodiff(transformed, 2.0); }
