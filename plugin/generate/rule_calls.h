/* Calls that have rules in C: the user's, and those of libraries. */
#ifndef AD_PLUGIN_GENERATE_RULE_CALLS_H
#define AD_PLUGIN_GENERATE_RULE_CALLS_H

#include "plugin/generate/mapped.h"
#include "plugin/session/user_rules.h"
#include "typeanalysis/effects.h"

/* What a rule is to find at one place in the shadow of a context. */
typedef struct {
    Value shadow;
    int64_t offset;
    Value pointer;
} Patch;

typedef VEC(Patch) Patches;

typedef struct {
    Value call;
    Value *shadows;  /* by argument; null where it is no data pointer */
    Value *supplied; /* by argument: what a feature gives the rules in its place, or null */
    Value *adjoints; /* likewise, where the adjoint of a number goes; the array may be null */
    Patches patches;
    Value replacement; /* the call of a rule that takes the original's place; null if that stays */
    Value saved;
} RuledCall;

/* rule_limits.c */

void find_rule_limits(Derivation *derivation);
bool calls_rule(const Derivation *derivation, Value instruction);

/* rule_calls.c */

const UserRules *rules_of(const Derivation *derivation, Value call);
/* Returns the tangent of the result, or null. */
Value build_ruled_tangent(Derivation *derivation, Value call);
void augment_ruled_call(Derivation *derivation, Body *body, Value call);
/* Returns the adjoint of each argument, or null there. */
Value *transpose_ruled_call(Derivation *derivation, Builder builder, Value call, Value seed);
void retire_ruled_calls(Derivation *derivation);
/* What the derivative calls in the place of a call with a rule of the user's, and its effects. */
Value function_called_for(const Derivation *derivation, Value call);
Effects effects_of_rule(const Derivation *derivation, Value call);

/* dependencies.c: where the builder is, before the call. Returns the derivative of the result, or null. */

Value join_ruled_call(Derivation *derivation, const RuledCall *ruled);

/* rule_operands.c */

/* Whether memory that an argument points to may change before the reverse rule runs. */
Value build_is_overwritten(Derivation *derivation, Value call, unsigned index);

#endif
