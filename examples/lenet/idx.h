/* Reads Fashion-MNIST's IDX files. zlib takes them gzipped or not. */
#ifndef IDX_H
#define IDX_H

#include "lenet.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

typedef struct {
    int count;
    uint8_t *images, *labels;
} Samples;

__attribute__((format(printf, 1, 2))) static _Noreturn void quit(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

/* Asking for one byte more makes zlib check the end of the file. */
static void read_bytes(gzFile file, const char *path, uint8_t *bytes, unsigned count,
                       bool is_last) {
    int error = Z_OK, got = gzread(file, bytes, count);
    if (is_last && got == (int)count && gzgetc(file) >= 0)
        quit("%s is longer than its header says", path);
    gzerror(file, &error);
    if (error != Z_OK && error != Z_BUF_ERROR)
        quit("%s is damaged or cannot be read", path);
    if (got != (int)count || error != Z_OK)
        quit("%s is cut off", path);
}

static uint32_t read_number(gzFile file, const char *path) {
    uint8_t bytes[4];
    read_bytes(file, path, bytes, 4, false);
    return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

static uint8_t *read_idx(const char *folder, const char *set, bool has_images, int *count) {
    enum { UNSIGNED_BYTES = 0x800, MOST_SAMPLES = 1 << 21 };
    const char *kind = has_images ? "images-idx3" : "labels-idx1";
    char path[4096];
    gzFile file = NULL;
    for (int is_plain = 0; !file && is_plain < 2; is_plain++) {
        snprintf(path, sizeof path, "%s/%s-%s-ubyte%s", folder, set, kind, is_plain ? "" : ".gz");
        file = gzopen(path, "rb");
    }
    if (!file)
        quit("cannot open %s, with or without .gz\nInstall Debian's dataset-fashion-mnist, or name "
             "the folder that has the files.",
             path);
    uint32_t magic = read_number(file, path), samples = read_number(file, path);
    if (magic != UNSIGNED_BYTES + (has_images ? 3U : 1U) || !samples || samples > MOST_SAMPLES)
        quit("%s is not an IDX file of %s", path, has_images ? "images" : "labels");
    for (int axis = 0; has_images && axis < 2; axis++)
        if (read_number(file, path) != SIDE)
            quit("the images in %s do not have %d by %d pixels", path, SIDE, SIDE);
    unsigned size = samples * (has_images ? PIXELS : 1);
    uint8_t *bytes = malloc(size);
    if (!bytes)
        quit("no memory for %s", path);
    read_bytes(file, path, bytes, size, true);
    gzclose(file);
    *count = samples;
    return bytes;
}

static Samples read_samples(const char *folder, const char *set) {
    Samples samples;
    int labels = 0;
    samples.images = read_idx(folder, set, true, &samples.count);
    samples.labels = read_idx(folder, set, false, &labels);
    if (labels != samples.count)
        quit("%s/%s-* have %d images but %d labels", folder, set, samples.count, labels);
    for (int i = 0; i < labels; i++)
        if (samples.labels[i] >= CLASSES)
            quit("%s/%s-labels-idx1-ubyte has the label %d", folder, set, samples.labels[i]);
    return samples;
}

#endif
