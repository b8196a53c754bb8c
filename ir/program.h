/* The shape of a frozen program: the functions that a root calls, their blocks and their loops.
 *
 * Every function has reducible control flow, at most one return, and loops in simplified and LCSSA
 * form. Analyses read this picture; whoever edits the functions afterwards keeps the blocks. */
#ifndef AD_IR_PROGRAM_H
#define AD_IR_PROGRAM_H

#include "ir/map.h"
#include "ir/unit.h"

typedef struct BlockInfo BlockInfo;
typedef struct Loop Loop;
typedef struct Routine Routine;
typedef VEC(BlockInfo *) BlockInfos;

struct BlockInfo {
    Block block;
    Routine *routine;
    Loop *loop;           /* the innermost one, or null */
    BlockInfo *dominator; /* the immediate one */
    BlockInfos predecessors;
    unsigned index; /* in its routine's order */
    bool returns;   /* some path from here reaches the return; `abort()` and its like do not */
};

typedef struct {
    BlockInfo *from, *to;
} Edge;

struct Loop {
    Loop *parent;
    BlockInfo *header, *preheader, *latch;
    VEC(Edge) exits; /* those that lead to the return */
    unsigned index;  /* among its routine's loops */
    unsigned depth;  /* 1 for an outermost loop */
    unsigned first_step, last_step;
    bool is_innermost;
};

struct Routine {
    Value function;
    BlockInfos blocks;   /* those that return: definitions before uses, each loop in one piece */
    VEC(Loop *) loops;   /* outer before inner */
    BlockInfo *exit;     /* null if the function never returns */
    Values instructions; /* of `blocks`, in order; an instruction's step is its index here */
    Values call_sites;   /* the first is on a shortest way from the root */
    bool runs_once;
    unsigned earliest, latest; /* the steps of the root between which it may run */
};

typedef struct {
    Unit *unit;
    Arena *arena;            /* holds the program and all that the analyses find */
    Value entry_call;        /* where errors say that the call chain starts; may be null */
    VEC(Routine *) routines; /* the root first */
    Values instructions;     /* of all routines */
    Map routine_of, info_of, step_of;
    Map *descriptions; /* of its callees and instructions, as far as they have been asked for */
} Program;

/* A *team call* has this mark. Each thread of a new team runs its callee, which returns nothing.
 * The first argument is how many threads are wanted, and no other may be active. */
#define TEAM_MARK "ad-team"
#define TEAM_IS_EXACT "exact" /* the mark's text if fewer threads will not do */
#define TEAM_IS_TASK "task"   /* its text if one thread of the current team runs it, now or later */

bool is_team_call(Value instruction);
bool is_task_call(Value instruction);

/* `is_inside` says which callees belong to the program; the others are opaque. */
Program *program_build(Unit *unit, Arena *arena, Value root, bool (*is_inside)(Value function));

Routine *program_root(const Program *program);
Routine *routine_of(const Program *program, Value function);
Routine *called_routine(const Program *program, Value instruction); /* or null */
Value returned_value(const Routine *routine);                       /* or null */
BlockInfo *info_of(const Program *program, Block block);
Loop *loop_of(const Program *program, Value value); /* the innermost around its definition */
unsigned step_of(const Program *program, Value instruction);
bool is_in_program(const Program *program, Value instruction);

static inline unsigned later_of(unsigned a, unsigned b) { return a > b ? a : b; }

bool loop_contains(const Loop *outer, const Loop *inner); /* null stands for the whole function */
bool dominates(const BlockInfo *first, const BlockInfo *second);

typedef struct {
    unsigned earliest, latest;
} Span;

/* The steps of the root between which an instruction may run. */
Span root_span(const Program *program, Value instruction);
/* Whether `second` may run after `first` has, within one call of the root. */
bool may_follow(const Program *program, Value first, Value second);
/* The same within one iteration of a loop around `first`. */
bool may_follow_within(const Program *program, const Loop *scope, Value first, Value second);
/* Whether each call of the root runs it, as long as every loop is entered. */
bool always_runs(const Program *program, Value instruction);
/* The calls that lead to an instruction's function, innermost first. */
Values call_chain(const Program *program, Value instruction);

/* The blocks of any function from which a return can be reached. */
Set blocks_that_return(Arena *arena, Value function);
/* The blocks that its entry reaches, each before those that it leads to without a back edge. */
Blocks reverse_post_order(Arena *arena, Value function);
bool has_loop(Arena *arena, Value function);

#endif
