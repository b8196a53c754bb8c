/* Settings for one run of the plugin. */
#ifndef AD_PLUGIN_SESSION_OPTIONS_H
#define AD_PLUGIN_SESSION_OPTIONS_H

#include <stdbool.h>

typedef struct Flag {
    const struct Flag *earlier;
    const char *word;
} Flag;

typedef struct {
    bool store_all;    /* tape every value that the reverse sweep needs: the planner's oracle */
    bool no_inline;    /* differentiate each function by itself */
    bool collapse_all; /* analyse with the least precision: for tests */
    bool outline_all;  /* divide every derivative into tiny functions: for tests */
    bool show_invalid; /* print what the verifier finds wrong with generated code */
    bool verify;       /* check the normal form between stages */
    const char *print; /* the stage whose result is printed, or null */
    const Flag *flags; /* those of features that were given */
    bool before_link;  /* the module is compiled with -flto, and more of the program follows */
    bool owns_lines;   /* nobody but the plugin has asked for source lines */
    bool is_in_compiler;
    const char *callee_flow, *system_folders, *namesakes,
        *mixed_unions; /* of the front end, or null: see notes.h */
} Options;

#endif
