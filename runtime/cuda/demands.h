/* What a derivative kernel touches and tapes, as formulas of its arguments and of the launch's shape.
 * plugin/cuda/demands.c leaves them in a variable of the device, and the host evaluates them.
 *
 * A formula is a list of *terms*, whose operands are earlier ones. A term stands for an interval of signed
 * integers or of addresses, which holds its value in every thread. It may be empty. */
#ifndef AD_RUNTIME_CUDA_DEMANDS_H
#define AD_RUNTIME_CUDA_DEMANDS_H

#include <stdint.h>

typedef enum {
    TERM_END, /* as the first one, it says that nothing is known */

    TERM_ANY,
    TERM_CONSTANT, /* of 32 bits: `b` is the upper half */
    TERM_LEAF,     /* number `a` */
    TERM_SIZE,     /* of the grid along axis `a`; 3 to 5 are the axes of the block */
    TERM_INDEX,    /* likewise */

    /* `flag` says that these three do not wrap. */
    TERM_SUM,
    TERM_DIFFERENCE,
    TERM_PRODUCT,
    TERM_QUOTIENT,  /* signed and rounded towards zero if `flag` is set */
    TERM_REMAINDER, /* signed or not */
    TERM_AND,
    TERM_OR,       /* exclusive or not */
    TERM_UNSIGNED, /* `a`, extended with zeros from `bits` */
    TERM_MINIMUM,
    TERM_MAXIMUM,
    TERM_UNION,

    /* `a`, where it has compared so with `b`; strictly if `flag` is set. */
    TERM_BELOW,
    TERM_ABOVE,
    TERM_BELOW_UNSIGNED,
    TERM_ABOVE_UNSIGNED,

    /* For an induction variable within `a` that moves by `b`, and does not wrap if `flag` is set:
     * from 0 to the last iteration's number; or anything, if it may wrap. */
    TERM_ITERATIONS,

    /* Results. Leaf number `b` is read or written at the addresses `a`. */
    TERM_READS,
    TERM_WRITES,
    TERM_ESCAPES, /* leaf `b` is used in some other way, such as in a comparison */
    TERM_TAPES,   /* a thread takes `a` more bytes of tape */
} TermKind;

typedef struct {
    uint8_t kind, bits;
    uint16_t flag, a, b;
} Term;

enum { MOST_TERMS = 1024, LOCAL_TAPE_BYTES = 2048 };

#endif
