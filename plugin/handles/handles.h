/* What the rules of a library need of the plugin for its handles. See runtime/handles.h. */
#ifndef AD_PLUGIN_HANDLES_HANDLES_H
#define AD_PLUGIN_HANDLES_HANDLES_H

#include "plugin/prepare/copy.h"
#include "plugin/session/hooks.h"

/* loans.c: the first builds where the unit's builder is, with a family's two functions. */
void lend_arguments(const Copy *copy, Value lend, Value lend_member, int64_t fewest);
void settle_loans(Derivation *derivation, Builder builder, Part part);

/* sealed.c */
void refuse_uses_of_sealed(Derivation *derivation);

#endif
