/* The module that the plugin is working on, with the tools that every step needs. */
#ifndef AD_IR_UNIT_H
#define AD_IR_UNIT_H

#include "ir/build.h"
#include "ir/target.h"

#include <time.h>

typedef struct {
    Arena *arena;
    Module module;
    Context context;
    Builder builder;
    const TargetInfo *target;
    bool failed;                      /* an error has been reported */
    Set said;                         /* the errors and remarks so far */
    bool is_in_compiler;              /* as opposed to a linker or `opt` */
    VEC(const char *) system_folders; /* of headers */
    clock_t started;
    long last_report; /* of progress, in seconds from then */
} Unit;

Unit unit_open(Arena *arena, Module module);
void unit_close(Unit *unit);

/* In instructions. Beyond it, the passes of LLVM that take quadratic time dominate a build. */
enum { HUGE_FUNCTION = 4000 };

/* Runs a pipeline, written as for `opt -passes`, on one function. */
void run_passes(Value function, const char *pipeline);

#endif
