/* Runs a plan, without Python. */
#ifndef AD_PYTHON_RUN_H
#define AD_PYTHON_RUN_H

#include "python/libad/plan.h"

const char *run_plan(const Plan *plan, char *const *operands);

#endif
