// An error names the line of its layer, in a plain call and in a derivative, and never another's.
// RUN: %clang_ad -O0 -fplugin-arg-ad-no-inline %s %adrt -o %t && %t | FileCheck %s
// RUN: %clang_ad -O2 -flto %link_ad %s %adrt -o %t && %t | FileCheck %s
#include <ad.h>
#include <ad/nn.h>
#include <setjmp.h>
#include <stdio.h>

static jmp_buf resume;
static float x[16], dx[16], y[16], dy[16];

static void handler(const char *message) {
    puts(message);
    longjmp(resume, 1);
}

#define TRY(...)                                                                                   \
    if (!setjmp(resume))                                                                           \
    (void)(__VA_ARGS__)

static ad_shape activated(float *out, const float *in) { return ad_nn_relu(out, AD_SHAPE(4), in); }

static void network(float *out, const float *in) {
    // CHECK-COUNT-3: error_lines.c:[[@LINE+1]]: libad: error: the shape [4] has no axis 1
    ad_nn_sum(out + 4, activated(out, in), out, 1);
}

static ad_shape (*volatile by_address)(float *, ad_shape, const float *) = ad_nn_relu_f32;

int main(void) {
    ad_set_error_handler(handler);
    TRY(network(y, x));
    TRY(__ad_fwddiff(network, y, dy, x, dx));
    TRY(__ad_autodiff(network, y, dy, x, dx));

    // CHECK-COUNT-2: {{^}}libad: error: the shape [-1] has a negative size
    TRY(by_address(y, AD_SHAPE(-1), x));
    ad_nn_relu(y, AD_SHAPE(4), x);
    TRY(by_address(y, AD_SHAPE(-1), x));
    return 0;
}
