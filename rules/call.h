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

#endif
