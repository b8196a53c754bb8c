/* A forward sweep that puts contexts and globals back as it found them, for the next sweep of a
 * Jacobian. runtime/contexts/undo.c is the other side. */
#ifndef AD_PLUGIN_CONTEXTS_UNDO_H
#define AD_PLUGIN_CONTEXTS_UNDO_H

#include "plugin/generate/derivation.h"

/* Whether it writes memory that outlasts the call, other than its inputs, outputs and scratch. */
bool changes_state(const Session *session, const Activity *activity);
/* Whether it does input or output, draws random numbers, or calls code that may; or has a callee
 * change globals in a way that old bytes would not undo. */
bool has_lasting_effects(const Session *session, const Activity *activity);
/* False if a context may be changed by code that does not say where. */
bool can_undo_sweep(const Session *session, const Activity *activity);
/* Comes after the shadows and tangents. */
void log_changes(Derivation *derivation);

#endif
