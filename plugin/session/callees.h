/* The functions that an indirect call may reach, by what C's types say: see frontend/callee_flow.cpp. */
#ifndef AD_PLUGIN_SESSION_CALLEES_H
#define AD_PLUGIN_SESSION_CALLEES_H

#include "plugin/session/session.h"

/* Comes after `adopt_pristine_bodies`, and after the rules have left the module. */
void read_callee_flow(Session *session);
/* Lets the indirect calls of a fresh clone remember whose they are, as it may be inlined. */
void note_callers(Value function, Value clone);
/* `__ad_reverse` calls it through its tape, whose memory may be collapsed. */
void note_second_half(Session *session, Value function);
/* Some may not fit the call. */
const Values *possible_callees(Session *session, Value call);

#endif
