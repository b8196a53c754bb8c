/* Times the loss and the gradient of one network, which -DNETWORK=name picks.
 * usage: PROGRAM BATCH WIDTH DEPTH SIDE ACTIVATION SECONDS [FILE for the gradient] */
#include "networks.h"

#include <ad.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#ifndef NETWORK
#define NETWORK lenet
#endif
#define JOINED(head, tail) head##tail
#define OF(name, part) JOINED(name, part)

static Options options;
static Needs needs;
static float *x, *parameters, *gradient, *work, *dwork, value;

static float loss(const float *input, const float *weights, float *restrict buffers) {
    Flow flow = {weights, needs.input, input, buffers, buffers + needs.room};
    OF(NETWORK, _network)(&flow, options);
    return ad_nn_dot(flow.x, flow.shape, flow.x);
}

static void run_loss(void) { value = loss(x, parameters, work); }

/* The shadow of what is overwritten comes back zero, so `dwork` needs no clearing. */
static void run_gradient(void) {
    ad_nn_zero(gradient, AD_SHAPE(needs.parameters));
#ifndef WITHOUT_ENTRY_CALL
    __ad_autodiff(loss, ad_const, x, ad_dup, parameters, gradient, ad_dup, work, dwork);
#endif
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static double best_time(void run(void), double seconds) {
    double best = INFINITY, end = now() + seconds;
    for (int i = 0; i < 2 || now() < end; i++) {
        double start = now();
        run();
        best = fmin(best, now() - start);
    }
    return best;
}

/* Uniform, with the given deviation. neural_peer.py draws the same. */
static float *drawn(size_t count, uint32_t seed, float deviation) {
    enum { CHUNK = 4096 };
    float *buffer = ad_nn_alloc(count * sizeof *buffer), chunk[CHUNK];
    for (size_t begin = 0; begin < count; begin += CHUNK) {
        for (uint32_t i = 0; i < CHUNK; i++) {
            uint32_t hash = (begin + i + seed) * 0x9e3779b1;
            hash = (hash ^ hash >> 15) * 0x85ebca6b;
            hash = (hash ^ hash >> 13) * 0xc2b2ae35;
            chunk[i] = (hash / 0x1p31 - 1) * sqrt(3) * deviation;
        }
        size_t length = count - begin < CHUNK ? count - begin : CHUNK;
        ad_nn_upload(buffer + begin, chunk, length * sizeof *buffer);
    }
    return buffer;
}

static float *zeros(ptrdiff_t count) {
    float *buffer = ad_nn_alloc(count * sizeof *buffer);
    ad_nn_zero(buffer, AD_SHAPE(count));
    return buffer;
}

static bool save_gradient(const char *path) {
    float *numbers = malloc(needs.parameters * sizeof *numbers);
    FILE *file = fopen(path, "wb");
    bool is_saved = numbers && file;
    if (is_saved) {
        ad_nn_download(numbers, gradient, needs.parameters * sizeof *numbers);
        is_saved = fwrite(numbers, needs.parameters * sizeof *numbers, 1, file) == 1;
    }
    free(numbers);
    return file && fclose(file) == 0 && is_saved;
}

static struct rusage usage(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage;
}

int main(int count, char **arguments) {
    if (count < 7) {
        fprintf(stderr, "usage: %s BATCH WIDTH DEPTH SIDE ACTIVATION SECONDS [FILE]\n", *arguments);
        return 2;
    }
    double given[6];
    for (int i = 0; i < 6; i++)
        given[i] = strtod(arguments[i + 1], NULL);
    options = (Options){given[0], given[1], given[2], given[3], given[4]};
    needs = OF(NETWORK, _needs)(options);
    long idle_kib = usage().ru_maxrss;
    x = drawn(ad_nn_count(needs.input), 1U << 30, 1);
    parameters = drawn(needs.parameters, 1, 0.05f);
    gradient = zeros(needs.parameters);
    work = zeros(needs.buffers * needs.room);
    dwork = zeros(needs.buffers * needs.room);

    run_gradient();
    long first_kib = usage().ru_maxrss;
    double gradient_s = best_time(run_gradient, given[5]);
    long peak_kib = usage().ru_maxrss;
    double primal_s = best_time(run_loss, given[5]);
    printf("libad loss=%.9g primal_s=%g gradient_s=%g peak_mib=%g used_mib=%g grown_kib=%ld\n",
           value, primal_s, gradient_s, peak_kib / 1024.0, (peak_kib - idle_kib) / 1024.0,
           peak_kib - first_kib);
    if (count > 7 && !save_gradient(arguments[7])) {
        perror(arguments[7]);
        return 1;
    }
    return 0;
}
