/* The geometry of copies and fills: which bytes of an object they cover, and where those go. */
#ifndef AD_TYPEANALYSIS_RANGES_H
#define AD_TYPEANALYSIS_RANGES_H

#include "typeanalysis/memory.h"

/* The constant in a size of the form `header + n * size`, or 0. */
int64_t header_of(Value size);
/* The member array that a copy or a fill from `target` on is taken to stay in, or null. One whose size
 * is not constant does, unless that size looks like one of whole structs, or starts with a header. */
const Field *confining_field(Target target, Value copy);
/* The bytes from `target` on, which may be UNBOUNDED. */
Extent range_extent(Target target, int64_t bytes);
Extent copied_extent(Target target, Value copy);
/* The part of `cell` that a range from `start` covers, relative to that start. False if none. */
bool extent_within_range(const Cell *cell, Target start, Value instruction, Extent *relative);
/* Whether that has to presume that the range starts where one of the cell's scalars does. */
bool may_be_cut(const Cell *cell, Target start, Value instruction);
/* As extent_within_range, for `bytes` bytes that no member confines. */
bool clip_to_range(const Cell *cell, Position start, int64_t bytes, Extent *relative);
/* The reverse: where scalars of `unit` bytes, at `relative` in a range from `start`, lie. */
Extent extent_placed(Extent relative, int64_t unit, Target start, Value instruction);

/* The same bytes, as one start for each scalar. */
Position each_scalar(Extent extent, int64_t unit);

#endif
