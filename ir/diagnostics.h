/* Errors and remarks at the user's source line. */
#ifndef AD_IR_DIAGNOSTICS_H
#define AD_IR_DIAGNOSTICS_H

#include "ir/unit.h"

typedef struct {
    Value instruction;
    const char *cause;
    const char *way_out;
} Problem;

/* Marks a function whose entry call stands for several equal ones, and has the line of the first. */
#define SERVES_SEVERAL "ad-serves-several"

/* `calls` lead from the entry call to the problem's function, innermost first. It may be null. */
void report_problem(Unit *unit, Problem problem, const Values *calls);

/* A fault of the plugin's own. */
void report_internal_error(Unit *unit, Value instruction, const char *what);

typedef struct {
    Problem problem;
    Values calls;
} Occurrence;

typedef VEC(Occurrence) Occurrences;

/* One error for problems that have the same cause. */
void report_cause(Unit *unit, const Occurrences *all);

/* For what has no line, as it can only come from IR that the front end did not make. */
void report_module_error(Unit *unit, const char *message);

/* A problem's text, with its location in front, for a message at run time. */
const char *describe_problem(Unit *unit, Problem problem, const Values *calls);
/* The same as a string of the program's. */
Value problem_string(Unit *unit, Problem problem, const Values *calls);

/* Says what a build is doing to that function, once it has taken long and then now and again. */
void report_progress(Unit *unit, const char *activity, Value function);

/* For `-Rpass=ad`. */
bool wants_remarks(const Unit *unit);
void remark(Unit *unit, Value instruction, const char *text);
unsigned line_near(Value instruction); /* or 0 */
/* Adds the other place of a conflict to a cause. */
const char *with_place(Arena *arena, const char *cause, const char *what, Value instruction);
const char *spell_place(Arena *arena, Value instruction);

/* A function's name as the user wrote it, without the suffixes of its copies. */
const char *source_name(Arena *arena, Value function);

#endif
