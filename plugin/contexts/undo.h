/* The hooks of undo.c. */
#ifndef AD_PLUGIN_CONTEXTS_UNDO_H
#define AD_PLUGIN_CONTEXTS_UNDO_H

#include "plugin/generate/derivation.h"

void judge_sweep(const Session *session, const Activity *activity, Changes *changes);
void log_changes(Derivation *derivation);

#endif
