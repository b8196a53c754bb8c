/* How an overwritten value is kept. There are four ways, and each is built in one place.
 *
 *     recompute   plugin/reverse/rematerialize.c
 *     tape        plugin/reverse/tape.c; to undo a store is to tape its old value and put that back
 *     snapshot    plugin/reverse/snapshots.c
 *     journal     keep.c, for runtime/journal.h
 *
 * The planner chooses among the first three. A journal serves code that runs again from an earlier
 * state, whose feature says which memory it wants there. */
#ifndef AD_PLUGIN_GENERATE_KEEP_H
#define AD_PLUGIN_GENERATE_KEEP_H

#include "plugin/generate/shadows.h"

/* A pointer through which an instruction reads or writes. One that does both is listed twice. */
typedef struct {
    Value instruction;
    unsigned index;
    bool is_written;
    const Cells *cells; /* none for an atomic update, which has a load and a store beside it */
} MemoryOperand;

typedef VEC(MemoryOperand) MemoryOperands;

typedef struct {
    bool (*wants)(Derivation *, const MemoryOperand *);
    /* For a rule that does not say how far it reaches. Without it, that operand is left out. */
    Value (*build_extent)(Derivation *, const Body *, Value call, unsigned index);
    /* Functions of the runtime that take the tape and `Pieces`. */
    const char *saves_read, *saves_written;
    const char *saves_scalar; /* if not null: takes the start and the bytes of a single store */
} Journal;

/* Those of a load, a store, a copy, a fill, an atomic update, a generator or a call with a rule. */
MemoryOperands memory_operands(const TypeFacts *types, Value at);
/* The bytes that it may touch from that pointer on: an i64, or null if its rule does not say. */
Value build_operand_bytes(const Derivation *derivation, Value instruction, unsigned index);

void build_journal(Derivation *derivation, const Body *body, const Journal *journal);
void save_pieces(Derivation *derivation, const Body *body, const char *saver, Pieces pieces);
Pieces whole_global(Builder builder, Value global);

/* Loads what a store overwrites, and leaves the forward sweep's builder before the store. */
Value load_old_value(Derivation *derivation, Value store);
void store_again(Derivation *derivation, Builder builder, Value store, Value value, Value address);

#endif
