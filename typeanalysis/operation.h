/* Sorts instructions by what they do to values and memory, for the analyses and the generators.
 * Structs and vectors are left only on their way into and out of opaque calls. */
#ifndef AD_TYPEANALYSIS_OPERATION_H
#define AD_TYPEANALYSIS_OPERATION_H

#include "rules/callee.h"
#include "typeanalysis/kinds.h"

typedef enum {
    OPERATION_NONE,       /* branches, comparisons, conversions between integers and floats */
    OPERATION_ARITHMETIC, /* has a scalar rule */
    OPERATION_MOVE,       /* passes on one of its operands: phi, select, freeze, casts */
    OPERATION_ADDRESS,    /* getelementptr */
    OPERATION_BITS,       /* computes an integer from integers */
    OPERATION_LOAD,
    OPERATION_STORE,
    OPERATION_ALLOCATE, /* on the stack or the heap */
    OPERATION_FREE,
    OPERATION_COPY,
    OPERATION_FILL,
    OPERATION_CALL,  /* of a function of the program */
    OPERATION_RULED, /* a call whose derivative is a function in C: see rules/described.h */
    OPERATION_RETURN,
    OPERATION_INERT,  /* a library call that no derivative passes through */
    OPERATION_OPAQUE, /* all else, which may do anything: a function without a body, assembly */
} Operation;

Operation operation_of(const Program *program, Value instruction);

static inline bool is_write(Operation operation) {
    return operation == OPERATION_STORE || operation == OPERATION_COPY ||
           operation == OPERATION_FILL;
}

/* An atomic update of at most a word. It is inert, since the private copy has a load and a store
 * beside it that say what it does. */
bool is_simple_update(Value instruction);

/* Whether a move passes on its operand `index`, as a select does not its condition. */
bool move_passes(Value move, unsigned index);

/* How an OPERATION_BITS treats floats that travel in its operands. */
typedef enum {
    BITS_SHIFT, /* moves the bits of operand 0: truncation, extension, a shift by a constant */
    BITS_MASK,  /* and, or, xor: may keep a float, flip its sign or clear it */
    BITS_OTHER,
} BitOperation;

BitOperation bit_operation_of(Value bits);
/* Whether floats of the given kinds in the operands are still whole floats in the result. */
bool keeps_floats_whole(Value bits, Kinds floats);

/* Whether arithmetic, a move or a bit operation can pass on a derivative of that operand. */
bool passes_derivative(Value instruction, Operation operation, unsigned index);

int64_t accessed_bytes(Value access);
Value accessed_pointer(Value access); /* of a copy: its destination */
/* The operands whose product is the size of an allocation, a copy or a fill. */
unsigned size_operands(Value instruction, Value factors[2]);
/* That product if it is constant, else UNBOUNDED. */
int64_t constant_size(Value instruction);
/* The pointer that an instruction frees, or whose size `realloc` asks for; else null. */
Value heap_operand(const Program *program, Value instruction);

/* The greatest number that `integer` is known to be a multiple of; 0 for the constant 0. */
int64_t known_multiple(Value integer);

/* But for arithmetic that is unused too: clang computes the result of `count++` in any case. */
bool is_unused(Value value);

/* A load of one byte that is only stored again, as in a copy or a swap. */
bool is_byte_move(Value load);

#endif
