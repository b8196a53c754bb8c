/* The *frame*: a struct with all that one step hands to the next. */
#ifndef AD_PLUGIN_BUDGET_FRAME_H
#define AD_PLUGIN_BUDGET_FRAME_H

#include "typeanalysis/types.h"

/* The member that says where the next step goes on. */
enum { PLACE_MEMBER = 0 };

/* A value with a member of its own. */
typedef struct {
    Value value;
    unsigned member;
    bool comes_from_root; /* a parameter or a local, which is stored before the first step */
} Live;

/* The back edge of a time loop. */
typedef struct {
    const Loop *loop;
    Values phis;           /* of the header */
    unsigned first_member; /* for those */
} Cut;

typedef struct {
    Type type;
    /* By member, or null. An integer that may carry other bytes gets a variable of its own, and the member
     * points to that. So if it is collapsed, the frame is not. */
    Types pointees;
    VEC(Cut) cuts;
    VEC(Live *) lives;
    unsigned result_member; /* 0 if the root returns nothing */
} Frame;

/* For the root's time loops. Changes no code. `types` may be null. */
Frame lay_out_frame(const Program *program, const TypeFacts *types);

/* A phi uses its operand at the end of the block that it comes from. */
Block block_of_use(Value user, unsigned index);

#endif
