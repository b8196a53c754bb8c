/* What the calls of users' rules and of library rules have in common. */
#ifndef AD_PLUGIN_GENERATE_RULED_CALLS_H
#define AD_PLUGIN_GENERATE_RULED_CALLS_H

#include "plugin/generate/reverse/sweep.h"
#include "plugin/session/user_rules.h"

/* What a rule is to find at one place in the shadow of a context. */
typedef struct {
    Value shadow;
    int64_t offset;
    Value pointer;
} Patch;

typedef VEC(Patch) Patches;

/* The shadows of a call's arguments, in one direction. */
typedef struct {
    Value *shadows; /* by argument; null where it is no data pointer */
    Patches patches;
    Value *supplied; /* of a remote call, by argument: what its rules get in the place of it */
} Direction;

typedef struct {
    Value replacement; /* the call of a rule that takes the original's place; null if that stays */
    Value saved;
    Direction directions[WIDEST];
} RuledCall;

/* calls.c */

const UserRules *rules_of(const Derivation *derivation, Value call);
Value null_pointer(const Derivation *derivation);
Value zeroed_slot(Builder builder, Type type);
/* Adds the call's arguments, each followed by its entry of `numbers`, or else by its shadow. */
void add_pairs(Arena *arena, Values *arguments, Value call, const Direction *direction,
               const Value *numbers);
Value call_rule(Arena *arena, Builder builder, Value rule, const Values *arguments,
                const Direction *direction);

/* library_calls.c: each starts with the builder before the call. */

void call_before(Derivation *derivation, Value call, const RuledCall *ruled);
/* Sets the tangent of a floating result in each of `lanes`. */
void surround_with_tangents(Derivation *derivation, Value call, const RuledCall *ruled,
                            Value *lanes);
/* The `ad_state` of an argument, or null if it has none. */
Value build_argument_state(Derivation *derivation, Value call, const RuledCall *ruled,
                           unsigned index);

/* overlaps.c: whether memory that an argument points to may change before the reverse rule runs. */
Value build_is_overwritten(Derivation *derivation, Value call, unsigned index);

/* remote.c */
void supply_arguments(Derivation *derivation, Value call, RuledCall *ruled);

#endif
