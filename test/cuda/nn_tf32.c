// Products keep all the bits of a float, unless the environment allows TF32. A real device may keep them
// even then, but the stand-ins round wherever they may.
// REQUIRES: adrt-cuda
// RUN: %check_cuda_nn
// RUN: env EMULATOR_ALLOW_LEAKS=1 AD_NN_TF32=1 %t rounded
#include "check.h"

#include <ad/nn.h>

int main(int count, __attribute__((unused)) char **arguments) {
    float numbers[] = {1 + 0x1p-15F, 1, 0, 0};
    ad_nn_use(AD_NN_DEVICE);
    float *v = ad_nn_alloc(sizeof numbers), *none = NULL;
    ad_nn_upload(v, numbers, sizeof numbers);
    ad_nn_dense(v + 2, AD_SHAPE(1, 1), v, AD_SHAPE(1, 1), v + 1, none);
    ad_nn_conv(v + 3, AD_SHAPE(1, 1, 1, 1), v, AD_SHAPE(1, 1, 1, 1), v + 1, none,
               (ad_convolution){0});
    ad_nn_download(numbers, v, sizeof numbers);
    check_close("cuBLAS", numbers[2], numbers[count > 1], 0);
    check_close("cuDNN", numbers[3], numbers[count > 1], 0);
    return check_status();
}
