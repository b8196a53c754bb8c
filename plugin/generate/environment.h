/* Keeps a derivative's own arithmetic out of the program's `errno` and floating-point traps. Both steps
 * come once the outermost derivative is made. */
#ifndef AD_PLUGIN_GENERATE_ENVIRONMENT_H
#define AD_PLUGIN_GENERATE_ENVIRONMENT_H

#include "plugin/session/session.h"

/* Marks a reverse sweep, whose partials may come from the tape and be anything. */
#define READS_TAPE "ad-reads-tape"

/* Before operators are lowered, and before tuning. */
void hold_traps(Session *session);
void keep_errno(Unit *unit);

#endif
