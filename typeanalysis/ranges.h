/* The geometry of copies and fills: which bytes of an object they cover, and where those go. */
#ifndef AD_TYPEANALYSIS_RANGES_H
#define AD_TYPEANALYSIS_RANGES_H

#include "typeanalysis/memory.h"

/* The bytes from `target` on. A size that is not constant is UNBOUNDED, and a multiple of
 * `multiple`; such a range stays in the array where it starts, unless it may be whole structs. */
Extent range_extent(Target target, int64_t bytes, int64_t multiple);
Extent copied_extent(Target target, Value copy);
/* The part of `cell` that a range from `start` covers, relative to that start. False if none. */
bool extent_within_range(const Cell *cell, Target start, Value instruction, Extent *relative);
/* The same for `bytes` bytes that no member confines. */
bool clip_to_range(const Cell *cell, Position start, int64_t bytes, Extent *relative);
/* The reverse: where scalars of `unit` bytes, at `relative` in a range from `start`, lie. */
Extent extent_placed(Extent relative, int64_t unit, Target start, Value instruction);

/* The same bytes, as one start for each scalar. */
Position each_scalar(Extent extent, int64_t unit);

#endif
