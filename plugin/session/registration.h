/* One rule in IR, as docs/ir-form.md describes it: a global `{words, function, first, ...}`. */
#ifndef AD_PLUGIN_SESSION_REGISTRATION_H
#define AD_PLUGIN_SESSION_REGISTRATION_H

#include "ir/unit.h"

#define REGISTRATION_PREFIX "__ad_rule_"

typedef enum {
    REGISTERS_TANGENT,
    REGISTERS_ADJOINT,
    REGISTERS_ADJOINT_WITH_SHADOWS,
    REGISTERS_INACTIVE,
    REGISTERS_ALLOCATOR,
    REGISTERS_RERUN,
    REGISTERS_UNREACHED,
    REGISTERS_UNROUNDED,
    REGISTERS_SAME_AS,
    REGISTERS_LIBRARY,
    REGISTERS_MODEL,
} RegistrationKind;

typedef struct {
    RegistrationKind kind;
    const char *words;                                   /* those after the kind */
    Value function, first, second, third, fourth, fifth; /* null where the global has none */
} Registration;

/* False if the global is malformed, or if its functions do not fit each other. */
bool registration_read(Unit *unit, Value global, Registration *entry);

/* The function that a value is, or is an alias of; or null. */
Value as_function(Value value);

#endif
