// Convolutions on which oneDNN's first choice of implementation corrupts memory or crashes.
// RUN: %clang_ad -O1 %s %adrt -lm -o %t && %t && env DNNL_MAX_CPU_ISA=AVX %t
#include "check.h"

#include <ad.h>
#include <ad/nn.h>

enum { SIDE = 24, STRIDE = 2, OUT = SIDE / STRIDE, MOST_CHANNELS = 17, FILTERS = 32 };

static void shortcut(float *y, const float *x, const float *w, int channels) {
    ad_nn_conv(y, AD_SHAPE(1, SIDE, SIDE, channels), x, AD_SHAPE(FILTERS, 1, 1, channels), w, NULL,
               (ad_convolution){.stride = {STRIDE, STRIDE}});
}

/* Small integers, so that every sum is exact. */
static void check_shortcut(int channels) {
    static float x[SIDE * SIDE * MOST_CHANNELS], y[OUT * OUT * FILTERS], dy[OUT * OUT * FILTERS];
    float w[FILTERS * MOST_CHANNELS] = {0}, dw[FILTERS * MOST_CHANNELS] = {0};
    double want[FILTERS * MOST_CHANNELS] = {0};
    for (int i = 0; i < SIDE * SIDE * channels; i++)
        x[i] = (float)(i % 7 - 2);
    for (int i = 0; i < OUT * OUT * FILTERS; i++) {
        int row = i / FILTERS / OUT * STRIDE, column = i / FILTERS % OUT * STRIDE;
        dy[i] = (float)(i % 5 - 1);
        for (int c = 0; c < channels; c++)
            want[i % FILTERS * channels + c] += dy[i] * x[(row * SIDE + column) * channels + c];
    }
    __ad_autodiff(shortcut, y, dy, ad_const, x, w, dw, channels);
    for (int i = 0; i < FILTERS * channels; i++)
        check_close("the weights' adjoint", dw[i], want[i], 0);
}

static void depthwise(float *y, const float *x, const float *w) {
    ad_nn_conv(y, AD_SHAPE(1, 3, 3, MOST_CHANNELS), x, AD_SHAPE(MOST_CHANNELS, 1, 1, 1), w, NULL,
               (ad_convolution){.groups = MOST_CHANNELS});
}

/* The tangent's second term is added to its first. */
static void check_depthwise(void) {
    enum { COUNT = 3 * 3 * MOST_CHANNELS };
    float x[COUNT], dx[COUNT], y[COUNT], dy[COUNT], w[MOST_CHANNELS], dw[MOST_CHANNELS];
    for (int i = 0; i < COUNT; i++)
        x[i] = (float)(i % 7 - 2), dx[i] = 1;
    for (int i = 0; i < MOST_CHANNELS; i++)
        w[i] = 2, dw[i] = 3;
    __ad_fwddiff(depthwise, y, dy, x, dx, w, dw);
    for (int i = 0; i < COUNT; i++)
        check_close("the depthwise tangent", dy[i], 2 + 3 * x[i], 0);
}

int main(void) {
    for (int channels = 1; channels <= MOST_CHANNELS; channels++)
        check_shortcut(channels);
    check_depthwise();
    return check_status();
}
