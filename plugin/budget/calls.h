/* `AD_RERUN`: a call that the reverse sweep runs again, in place of keeping its tape. */
#ifndef AD_PLUGIN_BUDGET_CALLS_H
#define AD_PLUGIN_BUDGET_CALLS_H

#include "plugin/prepare/copy.h"

/* Marks the private clone of such a function, which is never inlined. */
#define IS_RERUN "ad-is-rerun"
/* Marks either half of its derivative with the name of the half that keeps a tape. */
#define TAPED_HALF "ad-taped-half"

/* Gives each marked function callees of its own, in which no mark counts. False if there is none. */
bool isolate_rerun_calls(Copy *copy);

/* An outer derivative takes the halves that keep a tape, without what they tell the runtime. */
bool call_taped_halves(Copy *copy, Value function, const Set *returning);
/* `AD_RERUN` counts in reverse mode, unless a budget decides. */
void mark_reruns(Copy *copy, Value original, Value clone);

#endif
