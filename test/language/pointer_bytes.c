// Pointers that are moved byte by byte, or aligned by shifts, take their shadows along.
// RUN: %check
#include "modes.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void swap(void *first, void *second, int bytes) {
    for (unsigned char *a = first, *b = second; bytes--;) {
        unsigned char kept = *a;
        *a++ = *b;
        *b++ = kept;
    }
}

static double swaps_pointers(const double *x) {
    static const double constant = 3;
    double local[] = {x[0] * x[1], sin(x[1])};
    const double *pointers[] = {x, local, local + 1, &constant}, *copy[4];
    swap(pointers, pointers + opaque_int(1), opaque_int(sizeof *pointers));
    swap(pointers + 2, pointers + opaque_int(3), opaque_int(sizeof *pointers));
    memcpy((void *)copy, (void *)pointers, opaque_int(4) * sizeof *copy);
    return *copy[0] + 2 * *copy[1] * *copy[2] + x[0] * *copy[3];
}

typedef struct {
    double weight;
    const double *value;
    int count;
} Item;

static double swaps_structs(const double *x) {
    double local = x[0] * x[1];
    Item items[2];
    for (int i = 0; i < 2; i++) {
        items[i].weight = x[i] * x[1];
        items[i].value = i ? &local : x;
        items[i].count = i + 1;
    }
    double before = *items[0].value * items[1].weight;
    swap(items, items + opaque_int(1), opaque_int(sizeof(Item)));
    return before * items[0].weight * *items[0].value + items[1].count * *items[1].value;
}

static double swaps_names(const double *x) {
    struct {
        char name[16];
        double weight;
        const double *value;
    } a = {"first", x[0], x}, b = {"second", x[0] * x[1], x + 1};
    swap(a.name, b.name, opaque_int(sizeof a.name));
    return a.weight * *b.value * b.weight * *a.value;
}

static double aligns_by_shifts(const double *x) {
    double *numbers = malloc(100 * sizeof *numbers);
    for (int i = 0; i < 100; i++)
        numbers[i] = x[0] * i + x[1];
    const double *aligned = (double *)(((uintptr_t)numbers + 255) >> 8 << 8);
    double result = numbers[3] * aligned[opaque_int(40) - (aligned - numbers)];
    free(numbers);
    return result;
}

/* These need no shadows. */
static double aligns_by_division(const double *x) {
    double *constants = calloc(100, sizeof *constants);
    double *aligned = (double *)(((uintptr_t)constants + 63) / 64 * 64);
    aligned[opaque_int(0)] = 3;
    __builtin_prefetch((void *)((uintptr_t)x / 64 * 64));
    double result = x[0] * x[1] * aligned[opaque_int(0)];
    free(constants);
    return result;
}

typedef struct {
    const double *numbers, *unused;
    uintptr_t handle;
    void *key;
} Record;

/* Neither a null member, a handle of constants nor a hash is a lost address. */
static double keeps_numbers_beside(const double *x) {
    static const double two = 2;
    Record records[2] = {{x, NULL, (uintptr_t)&two, NULL}};
    memcpy(records + 1, records, opaque_int(1) * sizeof *records);
    records[1].key = (void *)((uintptr_t)x / 8 % 1021);
    const Record *copy = &records[opaque_int(1)];
    return copy->numbers[0] * x[1] * (copy->unused ? *copy->unused : *(const double *)copy->handle);
}

static void *take(uintptr_t *next, size_t bytes, size_t alignment) {
    uintptr_t start = (*next + alignment - 1) / alignment * alignment;
    *next = start + bytes;
    return (void *)start;
}

static double divides_an_arena(const double *x) {
    char *arena = malloc(1024);
    uintptr_t next = (uintptr_t)arena;
    double *squares = take(&next, 2 * sizeof *squares, opaque_int(64));
    int *order = take(&next, 2 * sizeof *order, 16);
    double *last = (double *)((next / 32 + 1) * 32);
    for (int i = 0; i < opaque_int(2); i++) {
        squares[i] = x[i] * x[i];
        order[i] = 1 - i;
    }
    *last = squares[order[0]] * x[0];
    double result = *last * squares[order[1]];
    free(arena);
    return result;
}

/* Keys are only compared, and `errno` is other memory that the program did not allocate. */
static double keeps_keys(const double *x) {
    void *keys[2];
    errno = 0;
    for (int i = 0; i < opaque_int(2); i++)
        keys[i] = (void *)((uintptr_t)(x + i) / 8);
    return keys[opaque_int(0)] == keys[1] || errno ? 0 : x[0] * x[1];
}

int main(void) {
    CHECK_MODES(swaps_pointers, 2);
    CHECK_MODES(swaps_structs, 2);
    CHECK_MODES(swaps_names, 2);
    CHECK_MODES(aligns_by_shifts, 2);
    CHECK_MODES(aligns_by_division, 2);
    CHECK_MODES(keeps_numbers_beside, 2);
    CHECK_MODES(divides_an_arena, 2);
    CHECK_MODES(keeps_keys, 2);
    return check_status();
}
