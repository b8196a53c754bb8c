/* One run of the plugin over one module. */
#ifndef AD_PLUGIN_SESSION_SESSION_H
#define AD_PLUGIN_SESSION_SESSION_H

#include "ir/map.h"
#include "plugin/session/options.h"
#include "plugin/session/runtime.h"

/* Marks a function's body as the front end left it: see prepare/link_time.h. */
#define PRISTINE_MARK "ad-pristine"

/* Marks a function whose requests are served only once it has a second caller. */
#define ON_DEMAND "ad-on-demand"

static inline bool is_pristine(Value function) { return has_mark(function, PRISTINE_MARK); }

typedef struct CalleeFlow CalleeFlow;
typedef struct Feature Feature;
typedef struct Session Session;

struct Session {
    Unit *unit;
    Options options;
    Runtime runtime;
    const Feature *const *features; /* ends with null: see hooks.h */
    Map pristine_of;                /* at link time: a function's body as the front end left it */
    Map rules_of;                   /* by function: its UserRules */
    Set open_requests;              /* being served now */
    unsigned depth;                 /* of the derivatives that are being built in each other */
    CalleeFlow *callee_flow;
    Set linked_families;
    bool has_library_rules;
    Values generated;
    /* Serves the requests in a function, so that a copy of it holds their derivatives. */
    void (*serve_requests)(Session *session, Value function);
};

/* What to differentiate or to inspect in a function's place: its pristine copy if it has one, or else itself. */
Value source_body(const Session *session, Value function);
/* The calls of generated functions from all others. */
Values calls_into_derivatives(const Session *session);

#endif
