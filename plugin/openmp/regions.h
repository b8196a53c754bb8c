/* OpenMP in the private copy. */
#ifndef AD_PLUGIN_OPENMP_REGIONS_H
#define AD_PLUGIN_OPENMP_REGIONS_H

#include "plugin/prepare/copy.h"

/* regions.c: OpenMP's parallel regions become team calls. */
bool import_regions(Copy *copy, Value function, const Set *returning);
/* Once the outermost derivative is made. */
void lower_team_calls(Session *session);

/* captures.c: for the regions that a function starts. */
void pass_variables_by_value(Copy *copy, Value function);

/* tasks.c: each of the first four stands in for a call of libomp, with the builder before it. */
void start_task(Session *session, Value call);
void start_task_loop(Session *session, Value call);
void run_task_now(Session *session, Value call);
void complete_task(Session *session, Value call);
void allocate_tasks(Builder builder, Value function);

/* directives.c: the rest of OpenMP. */
void lower_directives(Copy *copy, Value original, Value function);
/* Without a cause, unless the call is for a directive that cannot be differentiated. */
Problem directive_problem(Copy *copy, Value call);

#endif
