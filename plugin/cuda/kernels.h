/* Kernels that a differentiated host function launches. Host and device are compiled apart, but the
 * front end sees the same source in both and describes the same kernels: see docs/ir-form.md. The
 * device's module then gets their derivatives, and the host's gets handles to launch those by. */
#ifndef AD_PLUGIN_CUDA_KERNELS_H
#define AD_PLUGIN_CUDA_KERNELS_H

#include "plugin/session/request.h"
#include "plugin/session/session.h"
#include "runtime/cuda/launch.h"

#define TANGENT_SUFFIX "__ad_tangent"
#define ADJOINT_SUFFIX "__ad_adjoint"
#define BOUNDED_SUFFIX "_bounded"
#define DEMANDS_SUFFIX "_demands"
#define RETURNER "__ad_cuda_returner"

/* One scalar in a kernel's arguments. */
typedef struct {
    LeafKind kind;
    unsigned parameter, offset;
    Type type;
    /* Of a pointer: suffixes for the words of a rule and of a request. */
    const char *element, *shape;
} Leaf;

typedef struct {
    const char *name;
    bool has_tangent, has_adjoint;
    bool prints;           /* which its derivatives do not */
    unsigned most_threads; /* of a block, in any launch */
    VEC(Leaf) leaves;
} Description;

/* descriptions.c */

Description read_description(Unit *unit, const char *text);
bool has_kernel_descriptions(Module module);
/* Comes before any request is served. */
void adopt_kernel_descriptions(Session *session);

/* kernels.c and handles.c: what the two sides make of one description. */

void derive_kernel(Session *session, Value call, const Description *description);
/* The variable that holds those of a derivative kernel. */
Value demands_of(Unit *unit, Value derived);
/* Copies each derivative kernel that needs a bounded form, once it is complete. */
void add_bounded_kernels(Unit *unit);
void register_derivatives(Session *session, Value call, const Description *description);
void register_returner(Session *session);
/* The `Kernel` of runtime/cuda/launch.h for a stub, or null. */
Value registered_kernel(Value stub);

/* launches.c: replaces a call of cudaLaunchKernel with one that has rules. False for any other. */
bool apply_launch_rules(Session *session, const Request *request, Value call);

#endif
