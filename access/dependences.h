/* Whether two accesses of a finished loop may touch the same byte, in any two iterations. */
#ifndef AD_ACCESS_DEPENDENCES_H
#define AD_ACCESS_DEPENDENCES_H

#include "access/hull.h"

/* A load or a store, or one side of a copy or a fill. */
typedef struct {
    Value instruction, pointer;
    bool is_written;
} Touch;

typedef VEC(Touch) Touches;

/* Adds what an instruction touches. False if it has other effects, or its accesses have an order. */
bool add_touches(Arena *arena, Value instruction, Touches *touches);
Touch touch_of(Value load_or_store);

/* The load of a store that only adds to memory, in any order. Such additions commute even where they meet. */
Value freely_updated_by(FunctionAnalyses *flow, Value store);

/* As far as is known before run time. */
bool may_meet(FunctionAnalyses *flow, Block header, Touch a, Touch b);

/* A store and a load of one innermost loop are in one *stream* if they move by the same constant step, at a
 * constant distance. */
typedef enum {
    IN_OTHER_STREAMS,
    LOAD_COMES_FIRST,
    STORE_COMES_FIRST,
    STORE_COMES_ITERATIONS_BEFORE
} StreamOrder;

/* Which of them gets first to a byte that both may touch. */
StreamOrder order_in_stream(FunctionAnalyses *flow, Value store, Value load);

/* Pairs of accesses that a check before the loop must find apart. */
typedef struct {
    Arena *arena;
    FunctionAnalyses *flow;
    Block header;
    VEC(Gaps) checks;
} Proviso;

/* False if no check could find that, or would be likely to. */
bool assume_apart(Proviso *proviso, Touch a, Touch b);
/* The same if they may meet within one iteration. */
bool assume_apart_between_iterations(Proviso *proviso, Touch a, Touch b);
/* In the preheader. */
Value build_proviso(Builder builder, const Proviso *proviso);
/* Tells LLVM that no access of one list meets one of another, from where the builder is until it is there again. */
void promise_apart(Arena *arena, Builder builder, const Values *lists, unsigned count);

#endif
