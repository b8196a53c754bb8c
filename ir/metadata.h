/* Notes on instructions: weights of branches, and hints for loops. */
#ifndef AD_IR_METADATA_H
#define AD_IR_METADATA_H

#include "ir/ir.h"

Value metadata_of(Value instruction, const char *kind);                       /* or null */
void set_metadata(Value instruction, const char *kind, LLVMMetadataRef node); /* null removes it */

/* What the front end has recorded of the C type of a load or a store. */
typedef enum {
    ACCESS_UNTAGGED,
    ACCESS_ANY_TYPE, /* by `char`, or through a union */
    ACCESS_SCALAR,
    ACCESS_MEMBER, /* of a struct */
} AccessType;

AccessType access_type(Value access);

void weigh_branch(Value branch, unsigned taken, unsigned not_taken);
/* Hints are for the loop that a branch closes. */
void set_loop_hint(Value branch, const char *name, unsigned value);
void drop_loop_hint(Value branch, const char *name);
/* Asks LLVM neither to unroll nor to vectorise the loop that a branch closes. */
void keep_loop_small(Value branch);
bool is_kept_small(Value branch);
/* The same for the version of a loop that runs if its arrays overlap. */
void keep_for_overlaps(Value branch);
bool is_kept_for_overlaps(Value branch);

#endif
