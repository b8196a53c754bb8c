/* What a sweep that is undone must know of its threads. */
#ifndef AD_RUNTIME_CONTEXTS_UNDO_H
#define AD_RUNTIME_CONTEXTS_UNDO_H

#include "runtime/tape.h"

#include <stdint.h>

/* A thread joins the sweep, whose variables lie on its stack below `frame`. */
void __ad_undo_add_thread(Undo *undo, uintptr_t frame);
/* Before a team or a task starts. */
void __ad_undo_expect_threads(const Tape *tape);

#endif
