// realloc that shrinks, that must move, and that moves pointers to active memory.
// RUN: %check
#include "modes.h"

enum { N = 5, HUGE_COUNT = 100000 };

static double shrinks_then_moves(const double *x) {
    double *v = malloc(N * sizeof *v);
    for (int i = 0; i < opaque_int(N); i++)
        v[i] = sin(x[i]);
    double y = dot(v, v, opaque_int(N));
    v = realloc(v, 2 * sizeof *v);
    v[1] *= y * v[0];
    v = realloc(v, HUGE_COUNT * sizeof *v);
    v[2] = 4;
    v[HUGE_COUNT - 1] = v[1] * v[0];
    y = v[opaque_int(HUGE_COUNT - 1)] * v[opaque_int(2)];
    free(v);
    return y;
}

struct entry {
    const double *source;
    int power;
    double weight;
};

NOINLINE static struct entry *append(struct entry *list, int count, struct entry entry) {
    list = realloc(list, (size_t)(count + 1) * sizeof *list);
    list[count] = entry;
    return list;
}

static double moves_pointers(const double *x) {
    struct entry *list = NULL;
    for (int i = 0; i < opaque_int(N); i++)
        list = append(list, i, (struct entry){x + i, i, cos(x[N - 1 - i])});
    double y = 0;
    for (int i = 0; i < N; i++)
        y += list[i].weight * pow(*list[i].source, list[i].power);
    free(list);
    return y;
}

static double moves_cursor(const double *x) {
    size_t room = 2;
    double *base = malloc(room * sizeof *base), *cursor = base;
    for (int i = 0; i < opaque_int(20); i++) {
        if (cursor == base + room) {
            double *grown = realloc(base, (room *= 2) * sizeof *base);
            cursor = (double *)((char *)cursor + ((char *)grown - (char *)base));
            base = grown;
        }
        *cursor++ = sin(x[i % N] * i);
    }
    double y = base[3] * base[18] + cursor[-1];
    free(base);
    return y;
}

typedef struct {
    double *base, *top, *end;
} Stack;

static void push(Stack *stack, double number) {
    if (stack->top == stack->end) {
        size_t room = 2 * (stack->end - stack->base);
        double *grown = realloc(stack->base, room * sizeof *grown);
        stack->top += grown - stack->base;
        stack->base = grown;
        stack->end = grown + room;
    }
    *stack->top++ = number;
}

static double moves_member(const double *x) {
    double *first = malloc(sizeof *first);
    Stack stack = {first, first, first + 1};
    for (int i = 0; i < opaque_int(20); i++)
        push(&stack, sin(x[i % N] * i));
    double y = stack.base[3] * stack.base[18] + stack.top[-1];
    free(stack.base);
    return y;
}

int main(void) {
    CHECK_MODES(moves_cursor, N);
    CHECK_MODES(moves_member, N);
    CHECK_MODES(shrinks_then_moves, N);
    CHECK_MODES(moves_pointers, N);
    return check_status();
}
