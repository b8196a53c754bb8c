#include "plugin/session/options.h"

#include "ir/ir.h"

bool options_set(Options *options, const char *word) {
    if (strcmp(word, "store-all") == 0)
        options->store_all = true;
    else if (strcmp(word, "no-inline") == 0)
        options->no_inline = true;
    else if (strcmp(word, "rerun-all") == 0)
        options->rerun_all = true;
    else if (strcmp(word, "collapse-all") == 0)
        options->collapse_all = true;
    else if (strcmp(word, "outline-all") == 0)
        options->outline_all = true;
    else if (strcmp(word, "show-invalid") == 0)
        options->show_invalid = true;
    else if (strcmp(word, "atomic-adjoints") == 0)
        options->atomic_adjoints = true;
    else if (strcmp(word, "verify") == 0)
        options->verify = true;
    else if (has_prefix(word, "print="))
        options->print = strdup(word + strlen("print="));
    else if (has_prefix(word, "libdevice="))
        options->libdevice = strdup(word + strlen("libdevice="));
    else
        return false;
    return true;
}
