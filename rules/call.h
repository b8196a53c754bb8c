/* Building calls of functions that have a scalar rule. */
#ifndef AD_RULES_CALL_H
#define AD_RULES_CALL_H

#include "ir/build.h"
#include "rules/symbol.h"

/* Converts a number to another floating or signed integer type. */
Value build_conversion(Builder builder, Value value, Type type);

/* A pure call of the operator, intrinsic or C function `name`, in its form for the type `real`.
 * The arguments are converted as in C. */
Value build_known_call(Builder builder, Name name, Type real, const Value *arguments);

/* Whether the module's code looks at `errno` anywhere. */
bool reads_errno(Module module);

/* In such a module, marks a call of libm that the primal does not make, and that must therefore leave
 * `errno` alone. Any other instruction stays as it is. */
#define EXTRA_CALL "ad-extra-call"
void mark_extra_call(Value instruction);

#endif
