/* The check of the private copy between stages. */
#ifndef AD_PLUGIN_PREPARE_VERIFY_H
#define AD_PLUGIN_PREPARE_VERIFY_H

#include "plugin/prepare/copy.h"

/* Reports an internal error if the copy has left the normal form, or its analysis no longer fits it. */
void verify_copy(Copy *copy, const char *stage, bool is_valid_ir);

#endif
