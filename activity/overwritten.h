/* Which loads would still find their value if the reverse sweep ran them again. */
#ifndef AD_ACTIVITY_OVERWRITTEN_H
#define AD_ACTIVITY_OVERWRITTEN_H

#include "ir/bridge.h"
#include "typeanalysis/types.h"

/* What happens between the two sweeps. */
typedef enum {
    PAUSE_NONE,
    PAUSE_UNCHANGED, /* the root returns, and the caller leaves its memory alone */
    PAUSE_FREE,      /* the root returns, and the caller may write anything */
} Pause;

typedef struct {
    const TypeFacts *types;
    Pause pause;
    Values shared_writers; /* may write memory that someone outside has a pointer to */
    BridgeTypeRules *type_rules;
    Set eager_loops;         /* of the root: each iteration is reversed as soon as it has run */
    Set carried;             /* objects that must stay as those iterations leave them */
    bool context_may_vanish; /* it is given a pointer to memory that does not last */
    Set restricted;   /* objects that the root reaches only through one `restrict` parameter */
    Values withdrawn; /* the root's last stores, which are taken back for the whole reverse sweep */
} Overwrites;

/* Heap memory counts as lasting: whoever relies on that must put off its `free`. */
typedef struct {
    bool is_lost;
    Value overwriter; /* that is to blame, or null */
    Values stores;    /* if not: the load finds its value once these are undone. Often none. */
} Clobber;

Set restricted_objects(const TypeFacts *types);
Overwrites overwrites_open(const TypeFacts *types, Pause pause);
void overwrites_close(Overwrites *overwrites);
void overwrites_add_eager_loop(Overwrites *overwrites, const Loop *loop, const Set *carried);
bool may_share_memory(const Overwrites *overwrites, const Cells *read, const Cells *written);
Clobber clobber_of_load(const Overwrites *overwrites, Value load);
/* Whether what a call with a rule leaves behind that pointer may be gone by the reverse sweep. Local
 * variables count as lasting too: whoever relies on that must move them to the tape. */
bool is_argument_overwritten(const Overwrites *overwrites, Value call, unsigned index);
/* Whether it lasts unless one of `may_alias_writes` writes to it under another name. */
bool argument_lasts_except(const Overwrites *overwrites, Value call, unsigned index,
                           Values *may_alias_writes);

#endif
