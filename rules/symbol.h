/* Finding a function in a table of rules by its name. */
#ifndef AD_RULES_SYMBOL_H
#define AD_RULES_SYMBOL_H

#include "ir/ir.h"

/* A part of a longer string, so not terminated. */
typedef struct {
    const char *text;
    size_t length;
} Name;

Name name_from(const char *text);
bool name_is(Name name, const char *text);

/* The first of some words between spaces, which are left at the next. */
Name next_word(const char **words);
/* Whether it is one of such words. One that ends in `*` is a family: all names that start so. */
bool name_is_in(Name name, const char *names);
/* Whether it calls one of those directly. An intrinsic is named without its types, and told by its ID. */
bool calls_function(Value value, const char *names);

/* These return whether there was anything to drop. */
bool drop_prefix(Name *name, const char *prefix);
bool drop_suffix(Name *name, const char *suffix);

/* `llvm.powi` for `llvm.powi.f64.i32`. */
Name without_type_suffixes(Name name);

/* Searches entries that each start with their name, as a `const char *`, in `strcmp` order. */
const void *find_named(Name name, const void *entries, size_t count, size_t entry_bytes);

/* Whether the definition is elsewhere. An `available_externally` body is only a copy of it. */
bool lacks_own_body(Value function);

/* What libm appends to a name for a floating type, or null if it has no functions for the type. */
const char *width_suffix(Type type);

/* Turns `sinf` into `sin` for `float`. Returns false if the name does not fit the type. */
bool drop_width_suffix(Name *name, Type type);

#endif
