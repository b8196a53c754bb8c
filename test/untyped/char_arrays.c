// Floats in a char array of the caller's struct keep their derivatives, though fn only copies them.
// RUN: %check_untyped
#include "modes.h"

typedef struct {
    int size;
    _Alignas(8) char payload[16];
} Message;

static void assigned(const Message *in, Message *out) { *out = *in; }

static void swapped(const Message *in, Message *out) {
    Message both[2] = {{0}, *in}, kept = both[opaque_int(1)];
    both[opaque_int(1)] = both[0];
    *out = kept;
}

static void sized(const Message *in, Message *out) {
    memcpy(out->payload, in->payload, (size_t)in->size);
}

static void indexed(const Message *in, Message *out) {
    for (int i = 0; i < in->size; i++)
        out->payload[i] = in->payload[i];
}

static void through_heap(const Message *in, Message *out) {
    void *block = malloc(sizeof *in);
    memcpy(block, in, sizeof *in);
    memcpy(out, block, sizeof *in);
    free(block);
}

static void cleared(const Message *in, Message *out) {
    (void)in;
    memset(out->payload, 0, sizeof out->payload);
}

static Message holding(double first, double second) {
    Message message = {16, {0}};
    memcpy(message.payload, (double[]){first, second}, 16);
    return message;
}

static void check_holds(const char *what, const Message *message, double first, double second) {
    double got[2];
    memcpy(got, message->payload, 16);
    check_array(what, got, (double[]){first, second}, 2, 0);
}

#define CHECK_COPY(f, slope)                                                                       \
    do {                                                                                           \
        Message in = holding(opaque(2), 0.3), out, din = holding(0.7, -3), dout = holding(9, 9);   \
        __ad_fwddiff(f, ad_dup, &in, &din, ad_dup, &out, &dout);                                   \
        check_holds(#f " forward", &dout, 0.7 * slope, -3 * slope);                                \
        Message from[2] = {{0}}, to[2] = {holding(1.5, 0.1), holding(0, -7)};                      \
        __ad_autodiff(f, ad_width, 2, ad_dup, &in, &from[0], &from[1], ad_dup, &out, &to[0],       \
                      &to[1]);                                                                     \
        check_holds(#f " reverse", &from[0], 1.5 * slope, 0.1 * slope);                            \
        check_holds(#f " second direction", &from[1], 0, -7 * slope);                              \
        check_holds(#f " seed afterwards", &to[0], 0, 0);                                          \
    } while (0)

int main(void) {
    CHECK_COPY(assigned, 1);
    CHECK_COPY(swapped, 1);
    CHECK_COPY(sized, 1);
    CHECK_COPY(indexed, 1);
    CHECK_COPY(through_heap, 1);
    CHECK_COPY(cleared, 0);
    return check_status();
}
