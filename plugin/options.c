/* The words of `-fplugin-arg-ad-`: the core's own, and the flags of the features. */
#include "plugin/driver.h"

#include "plugin/stages.h"

#include <stdlib.h>

static bool set_flag(Options *options, const char *word) {
    for (const Feature *const *feature = all_features; *feature; feature++)
        if ((*feature)->flags && name_is_in(name_from(word), (*feature)->flags)) {
            Flag *flag = malloc(sizeof *flag);
            if (flag)
                *flag = (Flag){options->flags, strdup(word)};
            options->flags = flag;
            return flag != NULL;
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
    else
        return set_flag(options, word);
    return true;
}
