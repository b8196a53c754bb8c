/* What the speculation of blocks and that of loops share. */
#ifndef AD_PLUGIN_TUNE_SPECULATE_H
#define AD_PLUGIN_TUNE_SPECULATE_H

#include "ir/unit.h"

enum { USUAL_WEIGHT = 1 << 20 };

/* Whether each lane of its result is either NaN or what it would be with no NaN among its operands. */
bool passes_nan(Value instruction);
/* False where the code generator may drop a test for NaN. */
bool honours_nans(Value function);
/* It may also hold if the values have infinities of both signs. */
Value build_any_nan(Unit *unit, Values values);

#endif
