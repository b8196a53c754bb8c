/* For rules whose calls reach outside, and that replay their part of it themselves. */
#ifndef AD_RUNTIME_BUDGET_OUTSIDE_H
#define AD_RUNTIME_BUDGET_OUTSIDE_H

#include "runtime/far.h"

#include <stddef.h>

/* The tape of the step that this thread is in, if that may run again; else null. The others take it. */
void *__ad_running_step(void);
int __ad_is_rerun(const void *tape);

/* Each logs memory in the first run, and fills it in a rerun. The first is for a scalar or a few,
 * which take no room while they stay the same at their `site`. */
void __ad_replay_value(void *tape, void *value, size_t bytes, size_t site);
void __ad_replay_bytes(void *tape, void *memory, size_t bytes);

/* Counts what is under way and cannot be in a checkpoint. None is taken until it is zero again. */
void __ad_budget_count_open(void *tape, int change);
/* Releases `thing` after the last rerun. False if it was going to already. */
int __ad_budget_keep(void *tape, void *thing, void (*release)(void *));

/* For memory that a device uses too. */

struct Tape;

/* Each comes before a step touches `count` pieces of the host's memory, `stride` apart. */
void __ad_budget_writes(struct Tape *tape, char *start, size_t count, size_t stride, size_t bytes);
void __ad_budget_reads(struct Tape *tape, char *start, size_t count, size_t stride, size_t bytes);
void __ad_budget_save_far(void *tape, const FarMemory *memory, char *start, size_t bytes,
                          bool is_written);
/* Whether others may change what a step reads before its rerun. */
bool __ad_budget_saves_reads(const void *tape);
/* The budget calls `drain` before it takes or restores the program's memory. */
void __ad_budget_share_with(void *tape, void (*drain)(void));

/* Counts memory elsewhere as part of any tape. Returns the account for its refund, which may be null. */
void *__ad_budget_charge(void *tape, size_t bytes);
void __ad_budget_refund(void *account, size_t bytes);

/* What an earlier run had allocated at this point, if the reverse sweep has met it; else null. */
void *__ad_budget_parked(const struct Tape *tape);
void __ad_budget_add_shadow(const struct Tape *tape, void *memory, size_t bytes,
                            void (*release)(void *), int is_callers);

#endif
