/* The stages that make one derivative, and the features that may add to them. */
#ifndef AD_PLUGIN_STAGES_H
#define AD_PLUGIN_STAGES_H

#include "plugin/session/hooks.h"
#include "plugin/session/request.h"

extern const Feature *const all_features[];

/* Runs the stages. Returns what takes the request's place, or null after errors. */
Value derive(Session *session, const Request *request);
bool is_stage(const char *name);

#endif
