/* From a statement and its loops to matrix products. */
#ifndef AD_RUNTIME_CONTRACTION_AXES_H
#define AD_RUNTIME_CONTRACTION_AXES_H

#include "runtime/contraction/contraction.h"

/* A guess at the cycles that it saves in one strip. Hugely negative if the products would be wrong. */
double __ad_statement_gain(const Contraction *contraction, const Statement *statement);
/* Over the current strip. */
void __ad_statement_run(const Contraction *contraction, const Statement *statement);

#endif
