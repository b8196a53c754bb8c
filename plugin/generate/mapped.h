/* The shadows of contexts, and of the memory behind global pointers. They are found by their primal's
 * address, in the map of runtime/contexts/, and are then shadows like any other. */
#ifndef AD_PLUGIN_GENERATE_MAPPED_H
#define AD_PLUGIN_GENERATE_MAPPED_H

#include "plugin/generate/linear.h"

/* mapped.c: finding them. */

Value find_in_map(Derivation *derivation, Builder builder, Value tape, Value pointer);
/* Replaces the shadows of a loaded or converted pointer where nobody has stored any. */
Value or_from_map(Derivation *derivation, Body *body, Value pointer, Value shadow);
/* The shadows, or the pointer itself if they are in the map. */
Value unless_mapped(Derivation *derivation, Value pointer, Value shadows);
/* The end of an inner derivative's map. False for any other instruction. */
bool mirror_wipe(Derivation *derivation, Builder builder, Value instruction);

/* claims.c: telling the map what is written, and asking it what has been. */

/* Marks a function whose loops hang on an answer from before them, and gain by a copy for each. */
#define ASKS_BEFORE_LOOPS "ad-asks-before-loops"

/* It needs the functions intact. */
void plan_claims(Derivation *derivation);
void build_claims(Derivation *derivation, Body *body);
/* Where a load or a copy finds the derivatives of what it reads, or null if that is as usual. */
const Place *claimed_source(const Derivation *derivation, Value instruction, Value pointer);
/* The lanes of a shadow share their claims, and those of a table's entry do not. */
void claim_bytes(Derivation *derivation, Value shadow, Value bytes);
/* For all that loads like this one have read between two offsets. Returns whether that is constant, or
 * null if it never is. */
Value claim_between(Derivation *derivation, Builder builder, Value load, Value shadow, Value low,
                    Value high);
Problem device_context_problem(Value call);
/* For an argument of a call with a rule. Returns its shadows, which are null if it is constant. */
Value claim_argument(Derivation *derivation, Value call, unsigned index, Value shadows);

#endif
