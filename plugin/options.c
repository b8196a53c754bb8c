/* The words of `-fplugin-arg-ad-`: the core's own, and the flags of the features. */
#define _GNU_SOURCE /* for asprintf */
#include "plugin/driver.h"

#include "plugin/stages.h"

#include <stdio.h>
#include <stdlib.h>

static bool set_flag(Options *options, const char *word) {
    for (const Feature *const *feature = all_features; *feature; feature++)
        if ((*feature)->flags && name_is_in(name_from(word), (*feature)->flags)) {
            char *before = options->flags;
            bool is_set = asprintf(&options->flags, "%s %s", word, before ? before : "") > 0;
            free(before);
            return is_set;
        }
    return false;
}

bool options_set(Options *options, const char *word) {
    if (strcmp(word, "store-all") == 0)
        options->store_all = true;
    else if (strcmp(word, "no-inline") == 0)
        options->no_inline = true;
    else if (strcmp(word, "collapse-all") == 0)
        options->collapse_all = true;
    else if (strcmp(word, "outline-all") == 0)
        options->outline_all = true;
    else if (strcmp(word, "show-invalid") == 0)
        options->show_invalid = true;
    else if (strcmp(word, "verify") == 0)
        options->verify = true;
    else if (has_prefix(word, "print="))
        options->print = strdup(word + strlen("print="));
    else if (has_prefix(word, "libdevice="))
        options->libdevice = strdup(word + strlen("libdevice="));
    else
        return set_flag(options, word);
    return true;
}
