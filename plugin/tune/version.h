/* The second version of a loop of streams: whether it is worth having, the check that chooses it, and
 * where it starts. */
#ifndef AD_PLUGIN_TUNE_VERSION_H
#define AD_PLUGIN_TUNE_VERSION_H

#include "plugin/session/runtime.h"
#include "plugin/tune/streams.h"

/* A stream in the new version. */
typedef struct {
    const Stream *stream;
    int64_t step;
    Value start;
    Value ahead; /* where it will start a few rows on, if that is worth a prefetch */
    LLVMMetadataRef own, others;       /* lists of alias scopes */
    Value due[2 * WIDEST_STENCIL + 1]; /* of a stencil: what an iteration adds to each element */
} Course;

typedef struct {
    StreamLoop loop;
    Unit *unit;
    Runtime *runtime;
    Builder builder;
    bool is_turned; /* it runs from the last iteration to the first */
    Course *courses;
    Map course_of, member_of; /* by access */
    Map first_of, step_of;    /* by counter */
    Value iterations, are_apart;

    Value index; /* this and the next are filled as untangle.c builds the loop */
    Map copy_of;
} Version;

/* Builds in the preheader all that scalar evolution has to compute, and adds no block, so that `flow`
 * stays valid. False if the loop gets no second version. */
bool prepare_version(Version *version, FunctionAnalyses *flow, Block block);

#endif
