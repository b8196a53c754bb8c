/* Differentiation across files, under -flto.
 *
 * Each file is optimised before the link, which would change derivatives. So it also keeps a
 * *pristine* copy of each function, as the front end left it, which the optimiser does not touch.
 * Requests wait until the link, where they are served from those copies. */
#ifndef AD_PLUGIN_PREPARE_LINK_TIME_H
#define AD_PLUGIN_PREPARE_LINK_TIME_H

#include "plugin/session/session.h"

void prepare_for_link(Session *session);

bool has_pristine_bodies(Module module);
/* Fills in `pristine_of`, and returns the copies. */
Values adopt_pristine_bodies(Session *session);
void drop_pristine_bodies(Arena *arena, const Values *bodies);

#endif
