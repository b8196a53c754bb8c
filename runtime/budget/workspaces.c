/* A checkpoint holds the pointers in a rule's globals, but not the memory that the rule frees. */
#include "runtime/budget/budget.h"

typedef struct {
    Kept kept; /* it is its own `thing`, which tells it from the others in that list */
    void *const *slot;
    uint64_t since;      /* the first step that found the slot's present value there */
    uint64_t first, end; /* of the steps that found a value which has been freed */
    const char *message;
} Workspace;

static Workspace *as_workspace(Kept *kept) { return kept->thing == kept ? kept->thing : NULL; }

static Workspace *workspace_at(Budget *budget, void *const *slot) {
    for (Kept *kept = budget->kept; kept; kept = kept->next)
        if (as_workspace(kept) && as_workspace(kept)->slot == slot)
            return as_workspace(kept);
    Workspace *workspace = __ad_tape_allocate(budget->own_tape, 1, sizeof *workspace);
    *workspace = (Workspace){.kept = {budget->kept, workspace}, .slot = slot};
    budget->kept = &workspace->kept;
    return workspace;
}

/* Follows a call that may have freed `old`, and put another pointer in its slot. */
void __ad_budget_watch(Tape *tape, void *const *slot, const void *old, int is_resized,
                       const char *message) {
    if (*slot == old && !is_resized)
        return;
    Budget *budget = budget_of(tape);
    lock_for(tape);
    Workspace *workspace = workspace_at(budget, slot);
    bool was_there = old && workspace->since <= budget->now.step;
    /* The first run has left that very memory to the program. */
    __ad_fail_if(was_there && budget->is_rerun, message);
    if (was_there) {
        workspace->first = workspace->end ? workspace->first : workspace->since;
        workspace->end = budget->now.step + 1;
        workspace->message = message;
    }
    if (!budget->is_rerun)
        workspace->since = budget->now.step + 1;
    unlock_for(tape);
}

void __ad_budget_check_workspaces(const Budget *budget) {
    for (Kept *kept = budget->kept; kept; kept = kept->next) {
        const Workspace *workspace = as_workspace(kept);
        if (workspace && workspace->first <= budget->now.step && budget->now.step < workspace->end)
            __ad_fail(workspace->message);
    }
}
