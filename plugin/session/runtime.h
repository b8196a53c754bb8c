/* The runtime, which the plugin carries as bitcode and adds to a module as far as it is used. */
#ifndef AD_PLUGIN_SESSION_RUNTIME_H
#define AD_PLUGIN_SESSION_RUNTIME_H

#include "ir/unit.h"

/* Device code takes its own functions first. */
typedef enum { RUNTIME_FOR_DEVICE, RUNTIME_FOR_ALL, RUNTIME_PARTS } RuntimePart;

typedef struct {
    Unit *unit;
    Module catalogues[RUNTIME_PARTS]; /* their prototypes; read when first asked for */
} Runtime;

/* Whether derivatives can be made for it. The build leaves out a machine whose headers it lacks. */
bool has_runtime(const TargetInfo *target);
/* Whether the program itself calls the runtime, even without a derivative. */
bool uses_runtime(Module module);
/* Declares a function of the runtime in the unit. Null if it has none of that name. */
Value runtime_declare(Runtime *runtime, const char *name);
/* The same, with its body. Other functions of the runtime stay declarations. */
Value runtime_define(Runtime *runtime, const char *name);
/* The matrix product of runtime/contraction for "float" or "double", on the processor of `function`. */
Value runtime_multiply_for(Runtime *runtime, const char *real, Value function);
/* Gives a body to every function of the runtime that the unit declares. */
void runtime_link(Runtime *runtime);
void runtime_close(Runtime *runtime);

/* Calls a function of the runtime. Integer arguments are converted to its parameters. */
Value runtime_call(Runtime *runtime, Builder builder, const char *name, Value *arguments);
/* Ends the program with `message`, or calls the user's handler, if `condition` holds. */
void runtime_fail_if(Runtime *runtime, Builder builder, Value condition, const char *message);

#endif
