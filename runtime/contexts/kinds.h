/* The floating types that run time can tell apart. */
#ifndef AD_RUNTIME_CONTEXTS_KINDS_H
#define AD_RUNTIME_CONTEXTS_KINDS_H

typedef enum {
    MARK_NONE,
    MARK_FLOAT,
    MARK_DOUBLE,
    MARK_LONG_DOUBLE,
    MARK_LOST, /* any other type, a piece of a number, or one whose mark could not follow it */
} KindMark;

#endif
