// A context's pointer lies where a number was, and is copied out by bytes or by words.
// RUN: %check_untyped
#include "modes.h"

#include <stdint.h>
#include <stdlib.h>

typedef struct {
    double factor;
    const double *number;
} Term;

typedef uint64_t Word __attribute__((may_alias));

static double square;

__attribute__((noinline)) static double value_of(const Term *term) {
    return term->factor * *term->number;
}

static double polynomial(double x, void *pool) {
    double *numbers = pool, sum = 0;
    for (int i = 0; i < opaque_int(2); i++)
        numbers[i] = square = x * x;
    for (int i = 0; i < opaque_int(2); i++)
        sum += numbers[i];
    Term *term = pool, by_bytes, by_words;
    term->factor = x, term->number = &square;
    for (int i = 0; i < opaque_int(sizeof(Term)); i++)
        ((char *)&by_bytes)[i] = ((char *)pool)[i];
    for (int i = 0; i < opaque_int(2); i++)
        ((Word *)&by_words)[i] = ((Word *)pool)[i];
    return sum + value_of(&by_bytes) + value_of(&by_words);
}

int main(void) {
    void *pool = malloc(sizeof(Term));
    check_close("forward", __ad_fwddiff(polynomial, 2.0, 1.0, ad_context, pool), 32, 0);
    check_close("reverse", __ad_autodiff(polynomial, 2.0, ad_context, pool), 32, 0);
    free(pool);
    return check_status();
}
