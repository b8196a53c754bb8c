/* What LLVM's optimiser cannot do for a finished derivative. Each step keeps the meaning of the IR,
 * and needs nothing from the analyses. They run once the outermost derivative is made. */
#ifndef AD_PLUGIN_TUNE_TUNE_H
#define AD_PLUGIN_TUNE_TUNE_H

#include "plugin/session/session.h"

/* tune.c: enough to give an outer derivative, or a build at -O0, clean code to start from. */
void clean_derivative(Value function);

/* outline.c: moves the pieces of each huge derivative into functions of their own, which join the
 * generated ones. It comes before the other steps, which then work on those. */
void outline_huge_functions(Session *session);

/* tune.c: all further steps. */
void tune_derivative(Runtime *runtime, Value function);

/* contract.c: runs nests that sum products as blocked matrix products. */
void contract_nests(Runtime *runtime, Value function);

/* promote.c: keeps in registers what a loop only adds to. */
void promote_sums(Unit *unit, Value function);

/* jam.c: runs the sums of several rows side by side. */
void jam_sums(Unit *unit, Value function);

/* turn.c: runs the outer loops of an adjoint upwards. */
void turn_outer_loops(Unit *unit, Value function);

/* untangle.c: gives loops a version that LLVM can vectorise, for when their arrays lie apart. */
void untangle_loops(Runtime *runtime, Value function);

/* recurrences.c: lets LLVM keep in registers what one iteration stores for the next. */
void separate_recurrences(Unit *unit, Value function);

/* distribute.c: vectorises the arithmetic of loops that LLVM leaves scalar. */
void distribute_loops(Unit *unit, Value function);

/* loop_guards.c: takes the guards of products out of whole loops. */
void shed_loop_guards(Unit *unit, Value function);

/* speculate.c: takes the guards of products off the usual path of scalar code. */
void speculate_products(Unit *unit, Value function);

/* pad.c: keeps vectors of an odd length in vector registers. */
void pad_vector_phis(Unit *unit, Value function);

/* helpers.c: large derivatives keep their calls of the runtime, once that is linked. */
void mark_large_derivatives(const Values *derivatives);
void keep_helpers_out_of_line(Module module);

#endif
