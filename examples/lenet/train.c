/* Trains LeNet on Fashion-MNIST, by gradient descent with momentum.
 *
 *     clang-22 -O2 -fplugin=build/libad.so examples/lenet/train.c -Lbuild -ladrt -lz -lm -o lenet
 *     ./lenet [FOLDER]
 */
#include "idx.h"
#include "lenet.h"

#include <ad.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { BATCH = 64, EPOCHS = 4, ROOM = BATCH * ROOM_PER_IMAGE };
#define RATE 0.05f
#define MOMENTUM 0.9f
#define ALL_WEIGHTS AD_SHAPE(sizeof(Weights) / sizeof(float))

/* Only kernels touch these, so they could be on a device. */
typedef struct {
    float *weights, *velocity, *images, *targets, *a, *da, *b, *db;
} Buffers;

static float *zeros(ad_shape shape) {
    float *buffer = ad_nn_alloc(ad_nn_count(shape) * sizeof *buffer);
    ad_nn_zero(buffer, shape);
    return buffer;
}

/* Uniform, with the variance 2 / inputs. */
static void draw(float *weights, size_t bytes, int inputs) {
    for (size_t i = 0; i < bytes / sizeof *weights; i++)
        weights[i] = (2 * drand48() - 1) * sqrt(6.0 / inputs);
}

static Buffers open_buffers(void) {
    Buffers buffers = {zeros(ALL_WEIGHTS),
                       zeros(ALL_WEIGHTS),
                       zeros(AD_SHAPE(BATCH, PIXELS)),
                       zeros(AD_SHAPE(BATCH, CLASSES)),
                       zeros(AD_SHAPE(ROOM)),
                       zeros(AD_SHAPE(ROOM)),
                       zeros(AD_SHAPE(ROOM)),
                       zeros(AD_SHAPE(ROOM))};
    static Weights w;
    draw(w.conv1, sizeof w.conv1, 5 * 5);
    draw(w.conv2, sizeof w.conv2, 5 * 5 * 6);
    draw(w.dense1, sizeof w.dense1, 256);
    draw(w.dense2, sizeof w.dense2, 120);
    draw(w.dense3, sizeof w.dense3, 84);
    ad_nn_upload(buffers.weights, &w, sizeof w);
    return buffers;
}

static void load_batch(Buffers buffers, Samples samples, const int *chosen, int batch) {
    static float images[BATCH][PIXELS], targets[BATCH][CLASSES];
    memset(targets, 0, sizeof targets);
    for (int i = 0; i < batch; i++) {
        for (int pixel = 0; pixel < PIXELS; pixel++)
            images[i][pixel] = samples.images[chosen[i] * PIXELS + pixel] / 128.0f - 0.5f;
        targets[i][samples.labels[chosen[i]]] = 1;
    }
    ad_nn_upload(buffers.images, images, sizeof images);
    ad_nn_upload(buffers.targets, targets, sizeof targets);
}

/* The gradient is added straight to the velocity. `da` and `db` come back as zeros. */
static float descend(Buffers buffers, int batch, float rate) {
    float loss = 0;
    ad_nn_scale(buffers.velocity, ALL_WEIGHTS, MOMENTUM, buffers.velocity);
    __ad_autodiff(cross_entropy, ad_primal, &loss, ad_dup, (Weights *)buffers.weights,
                  (Weights *)buffers.velocity, batch, ad_const, buffers.images, ad_const,
                  buffers.targets, ad_dup, buffers.a, buffers.da, ad_dup, buffers.b, buffers.db);
    ad_nn_axpy(buffers.weights, ALL_WEIGHTS, -rate, buffers.velocity);
    return loss;
}

static int batch_at(Samples samples, int first) {
    return samples.count - first < BATCH ? samples.count - first : BATCH;
}

/* The rate rises over the first tenth of the training, and then falls to zero. */
static void train_epoch(Buffers buffers, Samples samples, int epoch) {
    int *order = calloc(samples.count, sizeof *order);
    if (!order)
        quit("no memory");
    for (int i = 0; i < samples.count; i++) {
        int other = lrand48() % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    double sum = 0;
    for (int first = 0, done = 0; first < samples.count; first = done) {
        int batch = batch_at(samples, first);
        double progress = (epoch + (double)first / samples.count) / EPOCHS;
        load_batch(buffers, samples, order + first, batch);
        sum += batch * descend(buffers, batch, RATE * fmin(10 * progress, 1 - progress));
        done = first + batch;
        if (done == samples.count || (isatty(STDOUT_FILENO) && done % (32 * BATCH) == 0)) {
            printf("%sepoch %d of %d: %5d images, loss %.3f", isatty(STDOUT_FILENO) ? "\r" : "",
                   epoch + 1, EPOCHS, done, sum / done);
            fflush(stdout);
        }
    }
    free(order);
}

static double accuracy(Buffers buffers, Samples samples) {
    int right = 0, chosen[BATCH];
    float scores[BATCH][CLASSES];
    for (int first = 0; first < samples.count; first += BATCH) {
        int batch = batch_at(samples, first);
        for (int i = 0; i < batch; i++)
            chosen[i] = first + i;
        load_batch(buffers, samples, chosen, batch);
        lenet((Weights *)buffers.weights, batch, buffers.images, buffers.a, buffers.b);
        ad_nn_download(scores, buffers.a, batch * sizeof *scores);
        for (int i = 0; i < batch; i++) {
            int best = 0;
            for (int label = 1; label < CLASSES; label++)
                best = scores[i][label] > scores[i][best] ? label : best;
            right += best == samples.labels[first + i];
        }
    }
    return (double)right / samples.count;
}

int main(int count, char **arguments) {
    const char *folder = count > 1 ? arguments[1] : "/usr/share/datasets/fashion-mnist";
    Samples training = read_samples(folder, "train"), test = read_samples(folder, "t10k");
    srand48(1);
    Buffers buffers = open_buffers();
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        train_epoch(buffers, training, epoch);
        printf(", test accuracy %.1f%%\n", 100 * accuracy(buffers, test));
    }
    free(training.images), free(training.labels), free(test.images), free(test.labels);
    return 0;
}
