/* A family is the shipped rules of one library, as bitcode in the plugin. A module takes one in only
 * when differentiated code calls a function that it covers. See runtime/families.cmake. */
#ifndef AD_PLUGIN_SESSION_FAMILIES_H
#define AD_PLUGIN_SESSION_FAMILIES_H

#include "plugin/session/session.h"

/* Links the next family that covers a declared function, with its rules as globals that are yet to
 * be adopted. False if there is none left. */
bool link_family_for(Session *session, Value function);

/* Whether a family may cover it. A body of an MPI function is a profiler's wrapper. */
bool is_from_library(const Session *session, Value function);
/* Once unused rules are dropped: each `__ad_hook_NAME` that is left becomes a weak NAME. */
void finish_families(Session *session);

/* Whether a function is libad's own code: part of a family, or of the runtime. */
bool is_shipped(Value function);

#endif
