/* Calls whose derivative is a function in C. The analyses know them by one description of their
 * arguments, in the words of docs/ir-form.md, which the call itself carries. */
#ifndef AD_RULES_DESCRIBED_H
#define AD_RULES_DESCRIBED_H

#include "ir/ir.h"

typedef enum {
    USE_VALUE,  /* a number or a function pointer */
    USE_READS,  /* a pointer to memory that is only read */
    USE_WRITES, /* a pointer to memory whose numbers are read and written; its pointers stay */
    USE_FILLS,  /* a pointer to an array whose numbers are written without being read */
} ArgumentUse;

typedef struct {
    ArgumentUse use;
    /* Of the array behind a pointer; null for a struct, with all that it reaches; and void for a
     * buffer whose type only run time tells. */
    Type element;
    bool is_relayed; /* it is read, and is constant wherever the other arguments are */
    bool is_guess; /* the types of C++ suggest `use`, and the function's body has not settled it */
} Argument;

/* Reads the first of `words`, and moves on to the next. False if it is malformed. */
bool read_argument(Context context, const char **words, Argument *argument);

typedef enum {
    CALL_PLAIN,
    CALL_RULED,    /* derivatives pass through its arguments and its result, and nowhere else */
    CALL_INACTIVE, /* no derivative passes */
} CallKind;

void describe_call(Value call, CallKind kind, const char *words);
CallKind call_kind(Value instruction);
/* A call with a library rule touches no memory of the program's but what its words say. */
void mark_library_call(Value call);
bool is_library_call(Value instruction);
/* Where a call has the argument that libad supplies under this word, or -1. */
int supplied_argument(Value call, const char *word);
/* Such a call has a `part`: other processes may give it derivatives, and may need its own. */
bool is_remote_call(Value instruction);
/* The last word stands for any arguments that follow. */
Argument described_argument(Value call, unsigned index);
/* A pointer to anything but integers. */
bool may_reach_floats(Argument argument);
/* Of a word with `:real`: floats whose width only run time tells. */
bool holds_reals(Argument argument);
bool is_written(Argument argument);

/* Marks a function with the number of a parameter that its words take for read, and its body writes. */
#define WRITES_CONST "ad-writes-const"

/* Marks an inactive function whose unknowns get their derivatives afterwards. */
#define IS_SOLVER "ad-solver"

/* A call inside a model is known to the user by the name of the function that was modelled. */
#define STANDS_FOR "ad-stands-for"
/* Marks a model's call of the very function that it stands for. */
#define REAL_CALL "ad-real-call"

#endif
