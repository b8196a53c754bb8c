// An array that grows behind a header with its size, in one block.
// RUN: %check
#include "modes.h"

#include <stdlib.h>

typedef struct {
    size_t count, room;
    const char *name;
} Header;

static Header *header_of(void *array) { return (Header *)array - 1; }

static void *with_room(void *array, size_t element_bytes) {
    Header *header = array ? header_of(array) : NULL;
    if (header && header->count < header->room)
        return array;
    size_t count = header ? header->count : 0, room = 2 * count + 1;
    header = realloc(header, sizeof *header + room * element_bytes);
    *header = (Header){count, room, "array"};
    return header + 1;
}

#define PUSH(array, value)                                                                         \
    (array = with_room(array, sizeof *array), array[header_of(array)->count++] = (value))

static double numbers(const double *x) {
    double *v = NULL, sum = 0;
    for (int i = 0; i < opaque_int(9); i++)
        PUSH(v, x[i % 2] * (i ? v[i - 1] : 1));
    for (size_t i = 0; i < header_of(v)->count; i++)
        sum += v[i];
    free(header_of(v));
    return sum;
}

typedef struct {
    double x, y;
} Point;

static double points(const double *x) {
    Header *first = malloc(sizeof *first + sizeof(Point));
    *first = (Header){0, 1, "first"};
    Point *v = (Point *)(first + 1);
    for (int i = 0; i < opaque_int(6); i++)
        PUSH(v, ((Point){x[0] * i, sin(x[1] + i)}));
    double result = v[opaque_int(2)].x * v[5].y + v[0].y;
    free(header_of(v));
    return result;
}

static double two_integers(const double *x) {
    double *v = NULL;
    for (int i = 0; i < opaque_int(7); i++) {
        int *sizes = v ? (int *)v - 2 : NULL;
        if (!sizes || sizes[0] == sizes[1]) {
            int room = sizes ? 2 * sizes[1] : 1;
            sizes = realloc(sizes, room * sizeof *v + 2 * sizeof *sizes);
            sizes[0] = i, sizes[1] = room;
            v = (double *)(sizes + 2);
        }
        v[sizes[0]++] = sin(x[i % 2] * i);
    }
    double result = v[1] * v[6];
    free((int *)v - 2);
    return result;
}

/* These are no header, and a negative index does reach them. */
static double ghost_cells(const double *x) {
    int n = opaque_int(3);
    double *block = malloc(n * sizeof *block + 2 * sizeof *block), *u = block + 2;
    for (int i = -opaque_int(2); i < n; i++)
        u[i] = sin(x[0] * i + x[1]);
    block = realloc(block, 2 * n * sizeof *block + 2 * sizeof *block);
    double result = block[0] * block[1] * block[4];
    free(block);
    return result;
}

int main(void) {
    CHECK_MODES(numbers, 2);
    CHECK_MODES(points, 2);
    CHECK_MODES(two_integers, 2);
    CHECK_MODES(ghost_cells, 2);
    return check_status();
}
