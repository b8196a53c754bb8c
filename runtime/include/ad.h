/* Automatic differentiation of C. Compile with `clang -fplugin=libad.so`. */
#ifndef __AD_H
#define __AD_H
#pragma GCC system_header

#include <stdbool.h>

#define AD_VERSION_MAJOR 0
#define AD_VERSION_MINOR 1
#define AD_VERSION_PATCH 0

/* For comparisons: 1.2.3 is 10203. */
#define AD_VERSION (AD_VERSION_MAJOR * 10000 + AD_VERSION_MINOR * 100 + AD_VERSION_PATCH)

/* What a .cu file may also call on the device. */
#ifdef __CUDA__
#define __AD_ANYWHERE __attribute__((host, device))
#else
#define __AD_ANYWHERE
#endif

/* A call that is left when the plugin has not run is an error, which editors do not show. */
#if !defined __AD_NEEDS_PLUGIN && defined __clang__
#define __AD_NEEDS_PLUGIN __attribute__((__error__("compile with -fplugin=libad.so")))
#elif !defined __AD_NEEDS_PLUGIN
#define __AD_NEEDS_PLUGIN __attribute__((__error__("use clang with -fplugin=libad.so")))
#endif

/* An entry point takes any arguments: the plugin checks each call and replaces it. */
#if defined __cplusplus && defined __clang__
#define __AD_ENTRY(name) name(...) __AD_ANYWHERE __AD_NEEDS_PLUGIN
#elif defined __clang__
#define __AD_ENTRY(name) name(...) __attribute__((__overloadable__)) __AD_NEEDS_PLUGIN
#elif defined __cplusplus || __STDC_VERSION__ >= 202311L
#define __AD_ENTRY(name) name(...) __AD_NEEDS_PLUGIN
#else
#define __AD_ENTRY(name) name() __AD_NEEDS_PLUGIN
#endif

#ifdef __cplusplus
#define __AD_ASSERT static_assert
#define __AD_AUTO auto
extern "C" {
#else
#define __AD_ASSERT _Static_assert
#define __AD_AUTO __auto_type
#endif

/* What the first half of reverse mode keeps for the second. */
typedef struct ad_tape ad_tape;

/* (fn, options, arguments): reverse mode. Gives the derivative by the ad_out argument, else 0. */
double __AD_ENTRY(__ad_autodiff);

/* (fn, options, arguments): forward mode. Gives the first tangent of fn's result, else 0. */
double __AD_ENTRY(__ad_fwddiff);

/* (fn, options, arguments): the first half of reverse mode. */
ad_tape *__AD_ENTRY(__ad_augment);

/* (fn, tape, options, arguments): the second half. Releases the tape. */
double __AD_ENTRY(__ad_reverse);

/* (fn, ad_into, J, options, arguments): J[b][i][j] = d y[b][i] / d x[b][j], for the arguments
 * `ad_input, x, n` and `ad_output, y, m`. Unmarked arguments are constant. */
void __AD_ENTRY(__ad_jacobian);

/* Releases a tape without a second half. */
__AD_ANYWHERE void __ad_discard(ad_tape *);

/* The most bytes that one tape took, of those that this thread has released since it last asked. */
__SIZE_TYPE__ ad_tape_peak(void);

/* Markers have a meaning only as arguments of an entry call. N is the width. */
enum __ad_marker {
    /* One group for each parameter of fn. */
    ad_const,     /* v: no derivative flows through v, or the memory it points to */
    ad_dup,       /* p, N shadows; by value: x, N tangents (forward) or N &dx (reverse) */
    ad_dupnoneed, /* as ad_dup, and the caller will not read what fn leaves in p */
    ad_dupv,      /* stride, p, dp: the shadows are stride bytes apart */
    ad_scratch,   /* p, bytes: workspace that gets a zeroed shadow */
    ad_context,   /* p: a handle; all that it reaches is constant until fn writes it */
    ad_out,       /* x: the derivative by x is the call's result */

    /* Options, before the groups. */
    ad_primal,           /* &y: also store fn's result */
    ad_seed,             /* N adjoints of fn's result */
    ad_width,            /* N: directions in one sweep, a constant from 1 to 1024 */
    ad_tangent,          /* t: store the result's tangents in t[0..N) */
    ad_runtime_activity, /* a pointer passed as its own shadow is constant */
    ad_unchanged,        /* the caller changes no memory of fn's between the halves */
    ad_keep,             /* __ad_reverse does not release the tape */
    ad_wrt,              /* p, N shadows, count: numbers that a context or a global reaches */
    ad_budget, /* bytes: rerun steps from checkpoints, so that the tape stays within them */

    /* Groups of __ad_jacobian. Gradients and Hessians take ad_input. */
    ad_input,  /* x, n: differentiate by these n numbers of each sample */
    ad_output, /* y, m: differentiate these m numbers of each sample */
    ad_inout,  /* y, n: both */

    /* Their options. */
    ad_into,     /* J: the derivative overwrites this array */
    ad_batch,    /* B: the number of samples, which do not depend on each other */
    ad_forward,  /* sweep by columns */
    ad_backward, /* sweep by rows */
    ad_strides,  /* sb, si, sj: an entry goes to J[b * sb + i * si + j * sj] */
    ad_along,    /* v: the vector of __ad_hessian_vector */
    ad_gradient, /* g: with second derivatives, also store the gradient */
};

/* Gives x, in its own type, and lets no derivative pass. The pragmas let it nest quietly. */
/* clang-format off */
#define __ad_stop(...)                                                                             \
    (__extension__({                                                                               \
        _Pragma("GCC diagnostic push")                                                             \
        _Pragma("GCC diagnostic ignored \"-Wshadow\"")                                             \
        __AD_AUTO __ad_stopped = (__VA_ARGS__);                                                    \
        _Pragma("GCC diagnostic pop")                                                              \
        __ad_stop_object((void *)&__ad_stopped);                                                   \
        __ad_stopped;                                                                              \
    }))
/* clang-format on */
__AD_ANYWHERE void __ad_stop_object(void *) __attribute__((__nothrow__)) __AD_NEEDS_PLUGIN;

/* Rules for your own functions, at file scope. In "pairs", each floating argument and each data
 * pointer is followed by its derivative; the shadow of constant memory is null. `dresult` is there
 * if the result is floating. The plugin shows the expected signature where one is wrong. */

/* R rule(pairs, R *dresult): does what f does, and computes the tangents. */
#define AD_TANGENT_RULE(f, rule) __AD_RULE(tangent, f, rule, 0)

/* R augment(ad_tape *tape, S **saved, arguments): does what f does, and saves what may change.
 * void reverse(const S *saved, pairs, R dresult): adds to the adjoints of the inputs, which are
 * pointers for floating arguments too, and zeroes those of the outputs. */
#define AD_ADJOINT_RULE(f, augment, reverse) __AD_RULE(adjoint, f, augment, reverse)

/* For an augmented rule: memory that is released with the tape. Never null; aligned to 8 bytes. */
#define ad_allocate(tape, bytes) __ad_tape_allocate(tape, 1, bytes)
void *__ad_tape_allocate(ad_tape *, __SIZE_TYPE__, __SIZE_TYPE__);

/* No derivative passes through f. */
#define AD_INACTIVE(f) __AD_RULE(inactive, f, 0, 0)

/* Reverse mode keeps no tape of a call of f, only what it reads, and runs it again. */
#define AD_RERUN(f) __AD_RULE(rerun, f, 0, 0)

/* Derivatives never call f, so it is not analysed. If one does, that is an error at run time. */
#define AD_UNREACHED(f) __AD_RULE(unreached, f, 0, 0)

/* In f, a conversion to an integer and floor, round and their kin have the slope 1. Integers that are
 * computed from the result carry its derivative until they are converted back. */
#define AD_UNROUNDED(f) __AD_RULE(unrounded, f, 0, 0)

/* void *allocate(size_t bytes) and void release(void *memory) are like malloc and free. */
#define AD_ALLOCATOR(allocate, release) __AD_RULE(allocator, allocate, release, 0)

/* f is `known` under another name. */
#define AD_SAME_AS(f, known) __AD_RULE(same_as, f, known, 0)

/* At file scope, in the file that defines a CUDA kernel: makes its derivatives, for a launch that
 * no entry call of that file leads to by name. */
#define AD_KERNEL(...)                                                                             \
    static void (*const __AD_JOIN(__ad_marked_kernel_, __COUNTER__))(void)                         \
        __attribute__((__unused__)) = (void (*)(void))(__VA_ARGS__)
#define __AD_JOIN(head, tail) __AD_JOIN_EXPANDED(head, tail)
#define __AD_JOIN_EXPANDED(head, tail) head##tail

struct __ad_rule {
    const char *__words;
    void (*__function)(void), (*__first)(void), (*__second)(void);
};

/* The label keeps C++ from mangling the name. */
#define __AD_RULE(kind, f, first, second)                                                          \
    static const struct __ad_rule __ad_rule_##kind##_##f __asm__("__ad_rule_" #kind "_" #f)        \
        __attribute__((__used__)) = {#kind, (void (*)(void))(f), (void (*)(void))(first),          \
                                     (void (*)(void))(second)}

/* Gradients and Hessians of fn's result by the argument `ad_input, x, n`. Unmarked arguments are
 * constant. Each overwrites the array of ad_into, and gives fn's result. */

/* (fn, ad_into, g, arguments): the n entries of the gradient. */
double __AD_ENTRY(__ad_gradient);

/* (fn, ad_into, hv, ad_along, v, options, arguments): the n entries of the Hessian times v. */
double __AD_ENTRY(__ad_hessian_vector);

/* (fn, ad_into, H, options, arguments): the n * n entries of the Hessian. */
double __AD_ENTRY(__ad_hessian);

/* A sparse matrix, whose address ad_into of __ad_jacobian and __ad_hessian also takes. It starts as
 * {0}. The first call finds the pattern, and a later one adds to it if it must. */
typedef struct ad_sparse {
    /* Set by the caller. */
    bool by_columns; /* compressed columns, in the place of compressed rows */
    bool lower;      /* of a Hessian, only the entries with column <= row */
    bool frozen;     /* a later call that needs a new entry is an error */

    /* Set by each call. Line i has the entries from starts[i] to before starts[i + 1]. */
    __INT64_TYPE__ rows, columns, count;
    __INT64_TYPE__ *starts, *indices;
    double *values;
    int directions; /* of the sweeps that gave the entries */
    bool grew;      /* this call found the pattern or added to it, so the three arrays are new */

    struct ad_sparse_state *__state;
} ad_sparse;

/* Releases what the calls have made, and leaves the matrix empty. */
void ad_sparse_free(ad_sparse *);

/* (solver, residual, arguments): calls the solver, and gives its result. The argument
 * `ad_inout, u, n` gets the derivatives of the solution of residual(r, arguments), r = 0. */
double __AD_ENTRY(__ad_solve);

/* Zeroed shadows for a struct with inner pointers, from the outside in:
 *
 *     ad_shadows owner = {0};
 *     struct model *shadow;
 *     __ad_shadow(&owner, shadow, 1);
 *     __ad_shadow(&owner, shadow->weights, model.size);
 */
typedef struct {
    void *__newest;
} ad_shadows;

/* Points `pointer` at `count` zeroed elements, which belong to `owner`. */
#ifdef __cplusplus
#define __ad_shadow(owner, pointer, count)                                                         \
    __ad_shadows_add(owner, (void *)&((pointer) = 0), (__PTRDIFF_TYPE__)(count),                   \
                     sizeof *(pointer), __alignof__(*(pointer)), __AD_NO_SHADOW(__LINE__))
#else
#define __ad_shadow(owner, pointer, count)                                                         \
    (__extension__({                                                                               \
        _Static_assert(__builtin_types_compatible_p(__typeof__(owner), ad_shadows *),              \
                       "__ad_shadow takes the address of an ad_shadows first");                    \
        _Static_assert(__builtin_types_compatible_p(__typeof__(pointer), __typeof__(&*(pointer))), \
                       "__ad_shadow sets a pointer; an array is part of its struct's shadow");     \
        _Static_assert(!__builtin_types_compatible_p(__typeof__(*(pointer)), void),                \
                       "__ad_shadow needs a typed pointer, to know the size of an element");       \
        _Static_assert(__builtin_classify_type((count) + 0) == __builtin_classify_type(0),         \
                       "__ad_shadow takes a number of elements last");                             \
        (void)sizeof((pointer) = 0);                                                               \
        __ad_shadows_add(owner, (void *)&(pointer), (__PTRDIFF_TYPE__)(count), sizeof *(pointer),  \
                         __alignof__(*(pointer)), __AD_NO_SHADOW(__LINE__));                       \
    }))
#endif
#define __AD_TEXT(line) #line
#define __AD_NO_SHADOW(line)                                                                       \
    __FILE__ ":" __AD_TEXT(line) ": error: this shadow's count is negative, or too large for the " \
                                 "memory\n  way out: check the count, which is in elements"
void __ad_shadows_add(ad_shadows *, void *, __PTRDIFF_TYPE__, __SIZE_TYPE__, __SIZE_TYPE__,
                      const char *);

/* Zeroes the owner's shadows again, and keeps the pointers that __ad_shadow set. */
void ad_shadows_clear(ad_shadows *);

/* Releases the owner's shadows, and leaves it empty. */
void ad_shadows_free(ad_shadows *);

/* What finite differences say of a derivative, from the best to the worst. */
typedef enum {
    ad_check_agrees,
    ad_check_sawtooth, /* short steps agree, but long ones, across a rounding, settle elsewhere */
    ad_check_noisy,    /* no step agrees, but the differences scatter around the derivative */
    ad_check_jump,     /* the function jumps at this point */
    ad_check_wrong,
} ad_check_verdict;

/* What ad_check_gradient found, at the element that agrees least. */
typedef struct {
    int ok; /* every element agrees */
    __SIZE_TYPE__ index;
    double derivative, difference; /* dx[index], and what finite differences give */
    double error;                  /* their distance, over what is allowed */
    ad_check_verdict verdict;
    double longest_step, shortest_step; /* of those that agree on that difference */
} ad_check;

/* (value, x, dx, n) or (value, x, dx, n, tolerance): compares dx[0..n) with finite differences of
 * the expression `value`, which is evaluated while each x[i] is moved in place. Gives an ad_check,
 * and names the worst element on stderr if one is wrong.
 *
 *     if (!ad_check_gradient(loss(model, x, n), x, dx, n).ok) ...
 */
#define ad_check_gradient(value, x, dx, ...) __AD_CHECK(value, x, dx, #dx, __VA_ARGS__, 0, )
#define __AD_CHECK(value, x, dx, name, n, tolerance, ...)                                          \
    (__extension__({                                                                               \
        __AD_ASSERT(__AD_IS_REAL(value), "ad_check_gradient takes a floating expression first");   \
        __AD_ASSERT(__AD_IS_REAL(*(x)) && __AD_IS_REAL(*(dx)) && sizeof *(x) == sizeof *(dx),      \
                    "ad_check_gradient takes two arrays of one floating type");                    \
        (void)sizeof(*(x) = 0);                                                                    \
        ad_check __ad_found;                                                                       \
        struct __ad_checker *__ad_state =                                                          \
            __ad_check_begin(__FILE__ ":" __AD_LINE(__LINE__) ": the gradient " name, x, dx,       \
                             (__PTRDIFF_TYPE__)(n), sizeof *(x), sizeof(value), tolerance);        \
        while (__ad_check_next(__ad_state, (long double)(value), &__ad_found))                     \
            continue;                                                                              \
        __ad_found;                                                                                \
    }))
#define __AD_IS_REAL(x)                                                                            \
    (__builtin_classify_type((__typeof__((x) + 0))0) == __builtin_classify_type(0.0) &&            \
     sizeof(x) >= 4)
#define __AD_LINE(line) __AD_TEXT(line)
struct __ad_checker *__ad_check_begin(const char *, void *, const void *, __PTRDIFF_TYPE__,
                                      __SIZE_TYPE__, __SIZE_TYPE__, double) __AD_NEEDS_PLUGIN;
int __ad_check_next(struct __ad_checker *, long double, ad_check *);

/* Sets what is called on an error that only run time can tell. Returns the previous handler. */
typedef void ad_error_handler(const char *message);
ad_error_handler *ad_set_error_handler(ad_error_handler *);

#ifdef __cplusplus
}
#endif

#undef __AD_ENTRY

#endif
