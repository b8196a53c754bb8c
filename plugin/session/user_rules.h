/* What the macros of <ad.h> say of the user's functions, and those of <ad/rules.h> of a library's.
 * docs/ir-form.md has their form in IR. */
#ifndef AD_PLUGIN_SESSION_USER_RULES_H
#define AD_PLUGIN_SESSION_USER_RULES_H

#include "plugin/session/session.h"

typedef struct {
    Value function;
    Value tangent, augment, reverse;
    Value same_as;
    bool is_rerun, is_unreached, is_unrounded, augment_takes_shadows;
    bool is_library; /* then `before` and `after` take the place of `tangent` */
    Value before, after, extent;
    Values models; /* for different prototypes */
    /* Each describes the arguments, and is null if there is no such rule. */
    const char *tangent_words, *adjoint_words, *inactive_words;
} UserRules;

bool has_user_rules(Module module);
/* Takes the rules out of the module, into the session. Comes after `adopt_pristine_bodies`. */
void adopt_user_rules(Session *session);
/* Its rules, to add to. */
UserRules *rules_for(Session *session, Value function);
/* Null if the function has none. */
const UserRules *user_rules_of(const Session *session, Value function);

/* Points a call at the function that it stands for, and describes it for one mode. Returns whether
 * it is to stay a call, though the callee may have a body. */
bool apply_user_rules(const Session *session, Value call, bool is_reverse);
/* Comes before that, for a callee without a body or a rule of the user's. Adopts the rules that are
 * shipped for it. Returns the call, or the call of a model that has replaced it. */
Value apply_shipped_rules(Session *session, Value call);
/* Drops the library rules that no derivative has come to use. */
void drop_unused_rules(Session *session);

#endif
