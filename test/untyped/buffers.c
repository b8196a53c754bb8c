// Numbers lie among text at odd offsets, move byte by byte, and have other types in dead code.
// RUN: %check_untyped
// RUN: not --crash %t odd-seed 2>&1 | FileCheck %s
#include "contexts.h"
#include "mixes.h"
#include "widths.h"

static double get(const char *place) {
    double number;
    memcpy(&number, place, sizeof number);
    return number;
}

static char *put(char *place, double number) {
    return (char *)memcpy(place, &number, sizeof number) + sizeof number;
}

static void copy_bytes(void *to, const void *from, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        ((char *)to)[i] = ((const char *)from)[i];
}

static void swap_bytes(void *a, void *b, size_t bytes) {
    for (char *p = a, *q = b; bytes--; p++, q++) {
        char kept = *p;
        *p = *q;
        *q = kept;
    }
}

/* Each record is a length, that many letters and a number. The copy's packets cut the numbers. */
static double message(const double *x) {
    char sent[64] = {0}, received[64], *end = sent;
    for (int i = 0; i < opaque_int(3); i++) {
        *end++ = (char)(2 * i);
        memset(end, 'a', (size_t)2 * i);
        end = put(end + (size_t)2 * i, x[i] * x[i + 1]);
    }
    for (int done = 0, packet = opaque_int(5); done < end - sent; done += packet)
        memcpy(received + done, sent + done, (size_t)packet);
    double result = 1;
    for (const char *next = received; next < received + (end - sent); next += 1 + *next + 8)
        result = sin(result + get(next + 1 + *next));
    return result;
}

DEFINE_SLOPES(message, 4)

typedef struct {
    char name[3];
    double weight;
    double *place;
} Item;

static void shuffle(double *v) {
    Item items[2] = {{"a", v[0] * v[1], &v[2]}, {"b", sin(v[2]), &v[0]}}, copy;
    swap_bytes(&items[0], &items[1], (size_t)opaque_int(sizeof(Item)));
    copy_bytes(&copy, &items[opaque_int(1)], sizeof copy);
    *copy.place *= copy.weight;
    *items[0].place += items[0].weight * copy.weight;
    swap_bytes(&v[0], &v[1], sizeof *v);
}

static double with_dead_code(const double *x) {
    void *memory = malloc(3 * sizeof *x);
    double *numbers = memcpy(memory, x, 3 * sizeof *x), copy[3];
    if (opaque_int(0)) {
        long *counts = memory;
        counts[1] = counts[0];
        printf("%ld %g\n", counts[2], **(double **)memory);
        ((float *)memory)[3] = (float)x[0];
        ((const double **)memory)[2] = x;
    }
    numbers[1] *= numbers[0];
    memcpy(copy, memory, sizeof copy);
    free(memory);
    return copy[1] * sin(copy[2]);
}

/* The caller's buffer has a number at `offset`, and gets its square behind it. */
static void square_at(char *buffer, int offset) {
    double number = get(buffer + offset);
    put(buffer + offset + 8, number * number);
}

static void in_callers_buffer(int offset) {
    char buffer[40] = "some text", tangents[40] = {0}, adjoints[40] = {0};
    put(buffer + offset, 0.3), put(tangents + offset, 0.7), put(adjoints + offset, 0.1);
    put(adjoints + offset + 8, 0.7);
    __ad_fwddiff(square_at, buffer, tangents, offset);
    check_close("tangent", get(tangents + offset + 8), 0.42, TOL_EXACT);
    __ad_autodiff(square_at, buffer, adjoints, offset);
    check_close("adjoint", get(adjoints + offset), 0.52, TOL_EXACT);
    check_close("seed", get(adjoints + offset + 8), 0, 0);
}

/* Nothing tells the type of a seed that is not aligned and is only copied. */
static void square_and_copy(char *buffer, int offset) {
    square_at(buffer, 0);
    // CHECK: buffers.c:[[@LINE+1]]:{{[0-9]+}}: error: only a part of a floating number is used
    memmove(buffer + offset, buffer + 8, (size_t)opaque_int(8));
}

static void with_copied_seed(int offset) {
    _Alignas(double) char buffer[32] = {0}, adjoints[32] = {0};
    put(buffer, 0.3), put(adjoints + offset, 0.7);
    __ad_autodiff(square_and_copy, buffer, adjoints, offset);
    check_close("copied seed", get(adjoints), 0.42, TOL_EXACT);
}

int main(int argc, char **argv) {
    with_copied_seed(argc > 1 && strcmp(argv[1], "odd-seed") == 0 ? 17 : 16);
    CHECK_MIXES(message, 4);
    CHECK_WIDTH(shuffle, 3, 2);
    CHECK_MODES(with_dead_code, 3);
    for (int offset = 0; offset < 8; offset++)
        in_callers_buffer(offset);
    return check_status();
}
