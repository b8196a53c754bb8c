/* The calls that serve a request. Each returns the request's result. */
#ifndef AD_PLUGIN_GENERATE_ENTRY_H
#define AD_PLUGIN_GENERATE_ENTRY_H

#include "plugin/generate/derivation.h"

Value build_entry(Derivation *derivation);
Value build_second_half_entry(Session *session, const Request *request);
/* The shadows that stand in the request from that operand on. */
Value bundle_operands(Derivation *derivation, unsigned first);

#endif
