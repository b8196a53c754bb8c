/* LeNet for images of 28 by 28 pixels, and its cross-entropy. */
#ifndef LENET_H
#define LENET_H

#include <ad/nn.h>

enum { SIDE = 28, PIXELS = SIDE * SIDE, CLASSES = 10, ROOM_PER_IMAGE = 24 * 24 * 6 };

typedef struct {
    float conv1[6 * 5 * 5 * 1], conv2[16 * 5 * 5 * 6];
    float dense1[256 * 120], dense2[120 * 84], dense3[84 * CLASSES];
    float bias1[6], bias2[16], bias3[120], bias4[84], bias5[CLASSES];
} Weights;

/* Leaves the log-probabilities in `a`. Each of `a` and `b` has room for a batch. */
static inline ad_shape lenet(const Weights *w, int batch, const float *images, float *a, float *b) {
    const ad_convolution plain = {0};
    const ad_pooling halve = {.size = {2, 2}};
    ad_shape s = AD_SHAPE(batch, SIDE, SIDE, 1);
    s = ad_nn_conv(a, s, images, AD_SHAPE(6, 5, 5, 1), w->conv1, w->bias1, plain);
    s = ad_nn_max_pool(b, s, a, halve);
    s = ad_nn_relu(b, s, b);
    s = ad_nn_conv(a, s, b, AD_SHAPE(16, 5, 5, 6), w->conv2, w->bias2, plain);
    s = ad_nn_max_pool(b, s, a, halve);
    ad_nn_relu(b, s, b);
    s = ad_nn_dense(a, AD_SHAPE(batch, 256), b, AD_SHAPE(256, 120), w->dense1, w->bias3);
    s = ad_nn_relu(a, s, a);
    s = ad_nn_dense(b, s, a, AD_SHAPE(120, 84), w->dense2, w->bias4);
    s = ad_nn_relu(b, s, b);
    s = ad_nn_dense(a, s, b, AD_SHAPE(84, CLASSES), w->dense3, w->bias5);
    return ad_nn_log_softmax(a, s, a);
}

/* `targets` has a 1 for each image's class. `restrict` tells libad that writing to the buffers
 * cannot change the weights or the images, so that it need not copy those. */
static inline float cross_entropy(const Weights *w, int batch, const float *images,
                                  const float *targets, float *restrict a, float *restrict b) {
    ad_shape shape = lenet(w, batch, images, a, b);
    return -ad_nn_dot(a, shape, targets) / batch;
}

#endif
