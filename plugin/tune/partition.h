/* The division of a function's blocks into pieces that LLVM compiles quickly. */
#ifndef AD_PLUGIN_TUNE_PARTITION_H
#define AD_PLUGIN_TUNE_PARTITION_H

#include "ir/map.h"
#include "ir/unit.h"

/* In instructions. */
typedef struct {
    unsigned piece;
    unsigned scalar_loop, vector_loop; /* a longer loop is divided too */
} SizeLimits;

typedef struct {
    Blocks blocks;
    Blocks entries;  /* those that another piece branches to */
    bool is_pinned;  /* cannot leave the function */
    bool may_repeat; /* may be entered more than once in a call */
} Piece;

typedef struct {
    VEC(Piece *) pieces; /* the first is the entry block, which holds the static allocas alone */
    Map piece_of;        /* by block */
    Set in_whole_loop;   /* the blocks of the loops that were not divided */
    Set entries;         /* of all pieces */
    Values entry_phis;
} Partition;

/* partition.c */

/* Splits blocks as needed. The function must be reducible, with its loops in simplified form and
 * every block reachable. */
Partition partition_function(Unit *unit, Value function, SizeLimits limits);
void add_to_piece(Arena *arena, Partition *partition, Piece *piece, Block block);
Piece *piece_of(const Partition *partition, Block block);
bool is_entry_phi(const Partition *partition, Value value);

/* coalesce.c: values that may share a slot are mapped to the same one among them. */
Map coalesce_phis(Arena *arena, const Partition *partition);

#endif
