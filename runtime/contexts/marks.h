/* A *mark* says of one byte of an adjoint which floating type it belongs to, and which of its bytes it is. */
#ifndef AD_RUNTIME_CONTEXTS_MARKS_H
#define AD_RUNTIME_CONTEXTS_MARKS_H

typedef enum {
    MARK_NONE,
    MARK_FLOAT = 0x10, /* plus the number of the byte */
    MARK_DOUBLE = 0x20,
    MARK_LONG_DOUBLE = 0x30,
    MARK_UNKNOWN = 0x40, /* of any other type, or of one that nothing tells */
} Mark;

#endif
