/* Equal entry calls share one derivative. */
#ifndef AD_PLUGIN_SESSION_SHARING_H
#define AD_PLUGIN_SESSION_SHARING_H

#include "plugin/session/session.h"

/* Replaces each set of equal requests by calls of a new function that makes the request once. */
void share_equal_requests(Session *session);

#endif
