/* The shadows of contexts, and of the memory behind global pointers. They are found by their primal's
 * address, in the map of runtime/contexts/, and are then shadows like any other. */
#ifndef AD_PLUGIN_GENERATE_CONTEXTS_MAPPED_H
#define AD_PLUGIN_GENERATE_CONTEXTS_MAPPED_H

#include "plugin/generate/derivation.h"

/* mapped.c: finding them. */

Value call_map(const Derivation *derivation, Builder builder, const char *name, Value *arguments);
Value find_direction(const Derivation *derivation, Builder builder, Value tape, Value pointer,
                     unsigned lane);
Shadows find_in_map(const Derivation *derivation, Builder builder, Value tape, Value pointer);
/* Replaces the shadows of a loaded or converted pointer where nobody has stored any. */
void find_missing_shadows(Derivation *derivation, Body *body, Value pointer, Shadows shadows);
/* The shadows, or the pointer itself if they are in the map. */
Shadows unless_mapped(Derivation *derivation, Value pointer, Shadows shadows);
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
void claim_bytes(Derivation *derivation, Value shadow, Value bytes);
/* For all that loads like this one have read between two offsets. Returns whether that is constant, or
 * null if it never is. */
Value claim_between(Derivation *derivation, Builder builder, Value load, Value shadow, Value low,
                    Value high);
/* For an argument of a call with a rule. Returns its shadows, which are null if it is constant. */
Shadows claim_argument(Derivation *derivation, Value call, unsigned index, Shadows shadows);

/* wrt.c: the map of an entry call. The numbers of `ad_wrt` enter it before a sweep and leave after. */

/* Returns what those two steps need; nothing if the derivative has no use for a map. */
Values open_map(Derivation *derivation, Value tape);
void enter_map(Derivation *derivation, Builder builder, const Values *bindings);
void leave_map(Derivation *derivation, Builder builder, const Values *bindings);
/* Between the halves of split mode, the bindings wait with the record. Each returns a record. */
Value pack_bindings(Derivation *derivation, const Values *bindings, Value record);
Value unpack_bindings(Builder builder, Values *bindings, Value packed);

#endif
