/* Where a derivative would be lost or unknown. */
#ifndef AD_ACTIVITY_PROBLEMS_H
#define AD_ACTIVITY_PROBLEMS_H

#include "activity/activity.h"

/* Marks a function with an inner derivative that tests pointers for being constant. It has writes to
 * constant memory on paths that are never taken, which only run time can tell from real ones. */
#define GUARDS_CONSTANTS "ad-guards-constants"

typedef enum {
    FAILS_ALWAYS,
    FAILS_IF_REACHED,  /* as by an indirect call that none of the known functions took */
    FAILS_IF_CONSTANT, /* a write, if its destination turns out to be its own shadow */
    FAILS_IF_LONGER,   /* a copy, if it goes beyond `room_of_copy` */
} Failure;

typedef struct {
    Problem problem;
    Failure failure;
} Finding;

typedef VEC(Finding) Findings;

Findings find_problems(const Activity *activity, bool is_reverse);

/* The searches that find_problems joins. */
void find_text_problems(const Activity *activity, Findings *findings);
void find_opaque_problems(const Activity *activity, Findings *findings);
void find_memory_problems(const Activity *activity, bool is_reverse, Findings *findings);

/* Whether a call of a library starts to write where an active number may be. */
bool overwrites_active_floats(const Activity *activity, Value call);

/* Whether what `writer` puts in the cell may later be read, on the way to an active output. */
bool is_read_back(const Activity *activity, const Cell *cell, Value writer);

/* Whether the cell holds a pointer whose shadow must be stored. Those of globals are found by address. */
bool loses_shadow(const Activity *activity, const Cell *cell);

/* The most bytes that a copy can move without losing a derivative, or UNBOUNDED. */
int64_t room_of_copy(const Activity *activity, Value copy, bool is_reverse);

Problem bit_trick_problem(Value bits);
/* Looks at any instruction that makes a pointer or a distance. */
Problem lost_address_problem(const Activity *activity, Value pointer);
/* Adds the objects whose collapse lets such pointers find their shadows by address. */
void add_lost_objects(const Activity *activity, Objects *objects);

/* distances.c */

bool is_distance(Value value); /* the difference of two addresses */
Problem distance_problem(const Activity *activity, Value distance);

/* text.c */

/* The calls that put an active number into a stream, and the later ones that take a useful one. */
typedef struct {
    Values writes, reads;
} FileTraffic;

FileTraffic find_file_traffic(const Activity *activity);
Value file_of(Value call);
Problem round_trip_problem(Arena *arena, Value reader, Value writer); /* that may be null */

/* opaque_messages.c */

/* `by_global`: the derivative is not in what it is given, but in a global that it could name. */
Finding describe_unseen(const Activity *activity, Value instruction, bool by_global);
/* What is wrong with an opaque call, if it is one of MPI's. Its other end is on another rank, where
 * this analysis cannot look: so a derivative may be lost though it only leaves, or only arrives. */
Problem mpi_problem(const Activity *activity, Value call, bool touches_derivatives);

#endif
