/* An entry call, as docs/ir-form.md describes it. */
#ifndef AD_PLUGIN_SESSION_REQUEST_H
#define AD_PLUGIN_SESSION_REQUEST_H

#include "typeanalysis/types.h"

typedef enum {
    MODE_FORWARD,
    MODE_REVERSE,
    MODE_AUGMENT,
    MODE_ADJOINT,
    /* These are expanded into requests of the modes above. */
    MODE_JACOBIAN,
    MODE_GRADIENT,
    MODE_HESSIAN,
    MODE_HESSIAN_VECTOR,
    MODE_SOLVE,
} Mode;

typedef enum {
    GROUP_CONST,
    GROUP_OUT,
    GROUP_DUP,
    GROUP_STRIDED,
    GROUP_SCRATCH,
    GROUP_CONTEXT,
    GROUP_ARRAY
} GroupKind;

enum { WIDEST = 1024 };
enum { FUNCTION_OPERAND, WORDS_OPERAND, SHAPES_OPERAND, FIXED_OPERANDS };

/* Operands are named by their index in the call, since other requests may yet replace them. */
typedef struct {
    GroupKind kind;
    unsigned value;
    unsigned layout_flag; /* where the shadows may be interleaved: a constant that tells; or 0 */
    unsigned shadows;     /* the first of them */
    unsigned bytes;       /* the stride, or the size of scratch memory */
    unsigned count;       /* of an array: an input, an output or both */
    Type element;         /* likewise */
    bool is_reached;      /* an array that is no parameter, but lies in a context or a global */
    const char *word, *suffixes; /* the suffixes are the word's end */
} Group;

typedef struct {
    unsigned value, shadows, count;
    const Shape *shape; /* of one element */
    bool has_constant_shadows;
} Wrt;

typedef struct {
    Value call, function;
    Mode mode;
    unsigned width;
    bool runtime_activity, unchanged, keep;
    unsigned tape, primal, seeds, tangent, budget, undo; /* 0 if absent */
    Group *groups;                                       /* one for each parameter */
    Input *inputs;                                       /* likewise */
    VEC(Wrt) wrts;

    /* Of the forward sweeps of a sparse matrix. */
    bool is_quiet;  /* it prints nothing */
    bool traces;    /* its domain is that of dependencies */
    unsigned graph; /* which it records there; 0 for fingerprints */

    /* Of the modes that are expanded. */
    bool has_width, forward, backward, is_symmetric;
    unsigned into, batch, strides, along, gradient, residual; /* 0 if absent */
    Type into_element;                                        /* null for an `ad_sparse` */
    const Group *input, *output; /* need not be among `groups`: see `is_reached` */
} Request;

/* The string that a constant pointer leads to, or null. */
char *constant_string(Arena *arena, Value pointer);

bool is_expanded(const Request *request);
static inline bool is_sparse(const Request *request) {
    return request->into && !request->into_element;
}
/* Whether it has a context, or names numbers by their address. */
bool has_contexts(const Request *request);
bool is_request_function(Value function);
bool is_request(Value instruction);
/* False if the call is malformed. */
bool request_parse(Unit *unit, Value call, Request *request);
/* The same, and it reports why. */
bool request_read(Unit *unit, Value call, Request *request);

#endif
