/* Rules for library calls, as libad ships them. docs/library-rules.md has the convention. */
#ifndef __AD_RULES_H
#define __AD_RULES_H
#pragma GCC system_header

#include <ad.h>

/* What an augmented rule is told of each floating argument and each data pointer. */
typedef unsigned ad_state;

enum {
    AD_ACTIVE = 1,     /* the reverse rule will get a derivative for it that is not null */
    AD_OVERWRITTEN = 2 /* by then, the memory may no longer be as the call leaves it */
};

/* `words` describes the arguments of `R f(arguments)`. In "pairs", each floating argument and each
 * data pointer is followed by a pointer to its derivative, which is null for a constant. In
 * "states", it is followed by its ad_state. Any of the functions may be 0.
 *
 *     void before(pairs)                            forward mode: for each direction, before f
 *     void after(pairs, R result, R *dresult)       and after it
 *     R augment(ad_tape *, S **saved, states)       reverse mode: once, in the place of f
 *     void reverse(const S *saved, pairs, R dresult)    for each direction
 *     size_t extent(int index, arguments)           the bytes that f may touch from that pointer on
 *
 * `result` is there unless R is void, and `dresult` if R is floating. */
#define AD_LIBRARY_RULE(f, words, before, after, augment, reverse, extent)                         \
    __AD_LIBRARY_RULE(f, words, before, after, augment, reverse, extent)

/* No derivative passes through f, and its body stays closed. */
#define AD_WITHOUT_DERIVATIVE(f, words, extent) AD_LIBRARY_RULE(f, words, 0, 0, 0, 0, extent)

/* Where f has no body, `model` is differentiated in its place. */
#define AD_MODEL(f, model) __AD_MODEL(f, model)

/* For calls that communicate with other processes: the types of the words part, facts and site. */
typedef __UINT64_TYPE__ ad_part;
typedef unsigned ad_facts;
typedef const char *ad_site;

enum {
    AD_IN_REVERSE = 1,   /* the derivative is an adjoint */
    AD_HOLDS_FLOATS = 2, /* the memory is known to */
    AD_READ_BACK = 4     /* what the call writes is read, so a null shadow would lose derivatives */
};

/* Calls `release(memory)` when the tape is released. */
#define ad_release_with __ad_tape_free_with
void __ad_tape_free_with(ad_tape *, void *__memory, void (*__release)(void *));

/* Whether the tape must stay within a budget, which counts only what `ad_allocate` gives. */
#define ad_has_budget __ad_tape_has_budget
int __ad_tape_has_budget(const ad_tape *);

/* Ends the program with an error at the user's line, or calls the user's handler. */
__attribute__((__noreturn__)) void __ad_fail_at(ad_site, const char *__cause,
                                                const char *__way_out);

/* Ends the program with the message, or calls the user's handler, if the condition holds. */
void __ad_fail_if(int __condition, const char *__message);

struct __ad_library_rule {
    const char *__words;
    void (*__function)(void), (*__before)(void), (*__after)(void), (*__augment)(void),
        (*__reverse)(void), (*__extent)(void);
};

struct __ad_model {
    const char *__words;
    void (*__function)(void), (*__model)(void);
};

#define __AD_CODE(function) ((void (*)(void))(function))

#define __AD_LIBRARY_RULE(f, words, before, after, augment, reverse, extent)                       \
    static const struct __ad_library_rule __ad_rule_library_##f __attribute__((__used__)) = {      \
        "library " words,   __AD_CODE(f),       __AD_CODE(before), __AD_CODE(after),               \
        __AD_CODE(augment), __AD_CODE(reverse), __AD_CODE(extent)}

#define __AD_MODEL(f, model)                                                                       \
    static const struct __ad_model __ad_rule_model_##f                                             \
        __attribute__((__used__)) = {"model", __AD_CODE(f), __AD_CODE(model)}

#endif
