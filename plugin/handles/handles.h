/* What the rules of a library need of the plugin for its handles. See runtime/handles.h. */
#ifndef AD_PLUGIN_HANDLES_HANDLES_H
#define AD_PLUGIN_HANDLES_HANDLES_H

#include "plugin/session/hooks.h"

void refuse_uses_of_sealed(Derivation *derivation);

#endif
