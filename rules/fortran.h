/* A `read` or a `write` is one call of flang's runtime that begins it, and then one for each item. */
#ifndef AD_RULES_FORTRAN_H
#define AD_RULES_FORTRAN_H

#include "ir/ir.h"

typedef struct {
    Value statement; /* the call that has begun it; or null, and then no more is known */
    Value unit;      /* its number, or null for an internal file */
    bool is_input, is_text;
} Transfer;

/* Of the call for an item that may be a real number, or the text of one. */
Transfer transfer_of(Value call);

#endif
