#include "typeanalysis/ranges.h"

#include "typeanalysis/operation.h"

/* What is known of the size of a range. */
typedef struct {
    int64_t bytes; /* or UNBOUNDED */
    int64_t multiple;
    int64_t header; /* the constant in `header + n * size` */
} Size;

int64_t header_of(Value size) {
    int64_t constant = 0;
    if (opcode_of(size) == LLVMSExt || opcode_of(size) == LLVMZExt)
        return header_of(operand(size, 0));
    for (unsigned i = 0; opcode_of(size) == LLVMAdd && i < 2; i++)
        constant_integer(operand(size, i), &constant);
    return constant;
}

static Size size_of(Value instruction) {
    Value factors[2];
    unsigned count = size_operands(instruction, factors);
    Size size = {constant_size(instruction), 1, count == 1 ? header_of(factors[0]) : 0};
    for (unsigned i = 0; i < count; i++)
        size.multiple *= known_multiple(factors[i]);
    return size;
}

static const Field *field_holding(Target target, Size size) {
    const Shape *shape = target.object->shape;
    const Field *field = shape ? field_around(shape, target.position) : NULL;
    if (!field || field->extent.start.stride || size.header > field->extent.bytes)
        return NULL;
    bool is_vague = roams(shape, target.position);
    if (size.bytes < UNBOUNDED)
        return is_vague && size.bytes <= field->extent.bytes ? field : NULL;
    bool may_be_structs = target.position.anchor % shape->bytes == 0 &&
                          (size.multiple == 1 || size.multiple % shape->bytes == 0);
    return may_be_structs && !is_vague ? NULL : field;
}

const Field *confining_field(Target target, Value copy) {
    return field_holding(target, size_of(copy));
}

static Extent sized_extent(Target target, Size size) {
    const Field *field = field_holding(target, size);
    return field ? field_everywhere(target.object->shape, field)
                 : (Extent){target.position, size.bytes};
}

Extent range_extent(Target target, int64_t bytes) {
    return sized_extent(target, (Size){bytes, 1, 0});
}

Extent copied_extent(Target target, Value copy) { return sized_extent(target, size_of(copy)); }

Position each_scalar(Extent extent, int64_t unit) {
    if (extent.bytes <= unit)
        return extent.start;
    return position_sum(
        extent.start,
        position_steps(unit, 0, extent.bytes < UNBOUNDED ? extent.bytes / unit - 1 : UNBOUNDED));
}

bool clip_to_range(const Cell *cell, Position start, int64_t bytes, Extent *relative) {
    Position place = cell->extent.start;
    /* Only a pointer from outside may point into the middle of something larger. */
    if (cell->object->kind != OBJECT_OUTSIDE && !position_clip(&place, 0, UNBOUNDED))
        return false;
    Extent extent = {position_difference(place, start), cell->extent.bytes};
    int64_t last = bytes < UNBOUNDED ? bytes - 1 : UNBOUNDED;
    if (!position_clip(&extent.start, 1 - extent.bytes, last))
        return false;
    bool whole_runs = extent.start.stride > extent.bytes && extent.start.low >= 0;
    if (!whole_runs) {
        extent = (Extent){each_scalar(extent, cell->unit), cell->unit};
        /* Where the start is vague, trust that the range begins on a scalar's boundary. */
        int64_t stride = extent.start.stride;
        if (stride && stride % cell->unit != 0 && cell->unit % stride == 0) {
            extent.start.stride = cell->unit;
            extent.start.anchor = 0;
        }
        if (!position_clip(&extent.start, 1 - cell->unit, last))
            return false;
    }
    *relative = extent;
    return true;
}

bool may_be_cut(const Cell *cell, Target start, Value instruction) {
    return cell->unit && !confining_field(start, instruction) &&
           position_difference(cell->extent.start, start.position).stride % cell->unit != 0;
}

bool extent_within_range(const Cell *cell, Target start, Value instruction, Extent *relative) {
    if (cell->unit == 0 || !extents_overlap(cell->extent, copied_extent(start, instruction)))
        return false;
    int64_t bytes = constant_size(instruction);
    const Field *field = confining_field(start, instruction);
    if (!field)
        return clip_to_range(cell, start.position, bytes, relative);
    if (cell->unit != field->unit)
        return false;
    int64_t longest = bytes < field->extent.bytes ? bytes : field->extent.bytes;
    *relative = (Extent){position_steps(field->unit, 0, UNBOUNDED), field->unit};
    return position_clip(&relative->start, 0, longest - 1);
}

Extent extent_placed(Extent relative, int64_t unit, Target start, Value instruction) {
    const Field *field = confining_field(start, instruction);
    if (field && field->unit == unit)
        return field_everywhere(start.object->shape, field);
    Position offsets = relative.start;
    /* As one run, scalars side by side do not blur with the stride of the start. */
    if (offsets.stride == relative.bytes && position_is_bounded(offsets))
        relative =
            (Extent){position_exact(offsets.low), offsets.high - offsets.low + relative.bytes};
    return (Extent){position_sum(relative.start, start.position), relative.bytes};
}
