#include "typeanalysis/shape.h"

#include "ir/metadata.h"

enum { LONGEST_UNROLLED_ARRAY = 16, MOST_UNROLLED_FIELDS = 256 };

static void add_field(Arena *arena, Shape *shape, Field field) {
    Field *last = shape->fields.count ? &vec_last(&shape->fields) : NULL;
    if (last && last->kind == field.kind && last->unit == field.unit &&
        field.kind != KIND_POINTER && !last->extent.start.stride && !field.extent.start.stride &&
        last->extent.start.anchor + last->extent.bytes == field.extent.start.anchor &&
        field.extent.bytes < UNBOUNDED)
        last->extent.bytes += field.extent.bytes;
    else
        vec_push(arena, &shape->fields, field);
}

void shape_add_member(Arena *arena, Shape *shape, const Shape *member, Position place) {
    vec_each (field, &member->fields) {
        Field moved = *field;
        moved.extent.start = position_sum(field->extent.start, place);
        add_field(arena, shape, moved);
    }
    shape->is_open_ended |= member->is_open_ended;
}

Shape scalar_shape(Arena *arena, Kinds kind, int64_t bytes, const Shape *pointee) {
    Shape shape = {.bytes = bytes};
    int64_t unit = kind == KIND_UNKNOWN ? 1 : bytes;
    add_field(arena, &shape, (Field){{position_exact(0), bytes}, unit, kind, pointee});
    return shape;
}

static bool is_one_run(const Shape *shape) {
    return shape->fields.count == 1 && shape->fields.at[0].extent.bytes == shape->bytes;
}

Shape array_shape(Arena *arena, const Shape *element, int64_t count) {
    Shape shape = {.bytes = element->bytes * count, .is_open_ended = count == 0};
    if (count && is_one_run(element)) {
        vec_each (run, &element->fields)
            add_field(
                arena, &shape,
                (Field){{run->extent.start, shape.bytes}, run->unit, run->kind, run->pointee});
    } else if (count && count <= LONGEST_UNROLLED_ARRAY &&
               count * element->fields.count <= MOST_UNROLLED_FIELDS) {
        for (int64_t i = 0; i < count; i++)
            shape_add_member(arena, &shape, element, position_exact(i * element->bytes));
    } else {
        shape_add_member(arena, &shape, element,
                         position_steps(element->bytes, 0, count ? count - 1 : UNBOUNDED));
    }
    return shape;
}

/* An array of char may be an arena. */
static bool says_nothing(Type type) {
    return is_union(type) || type == LLVMInt8TypeInContext(LLVMGetTypeContext(type));
}

static Shape whole_shape(Arena *arena, Module module, Type type) {
    int64_t bytes = allocated_bytes(module, type);
    if (says_nothing(type))
        return scalar_shape(arena, KIND_UNKNOWN, bytes, NULL);
    if (!is_compound(type))
        return scalar_shape(arena, kind_of_type(type), bytes, NULL);
    if (!is_struct(type)) {
        Shape element = whole_shape(arena, module, member_type(type, 0));
        return array_shape(arena, &element, member_count(type));
    }
    Shape shape = {.bytes = bytes};
    for (unsigned i = 0; i < member_count(type); i++) {
        Shape member = whole_shape(arena, module, member_type(type, i));
        shape_add_member(arena, &shape, &member, position_exact(member_offset(module, type, i)));
    }
    return shape;
}

Shape *shape_of_type(Arena *arena, Module module, Type type) {
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        type = member_type(type, 0);
    if (!LLVMTypeIsSized(type))
        return NULL;
    Shape *shape = arena_new(arena, Shape);
    *shape = whole_shape(arena, module, type);
    return shape;
}

Shape *shape_of_variable(Arena *arena, Module module, Type type) {
    Shape *shape = shape_of_type(arena, module, type);
    if (shape)
        shape->is_declared = true;
    return shape;
}

static const char note_kind[] = "ad.struct";

Type indexed_struct(Value address) {
    Type type = LLVMIsAGetElementPtrInst(address) ? LLVMGetGEPSourceElementType(address) : NULL;
    return type && is_struct(type) && LLVMGetStructName(type) ? type : NULL;
}

void note_allocated_structs(Value function) {
    Context context = context_of(function);
    each_instruction (address, function) {
        if (!indexed_struct(address) || !LLVMIsACallInst(operand(address, 0)))
            continue;
        Value call = operand(address, 0);
        LLVMMetadataRef example = LLVMValueAsMetadata(LLVMGetPoison(indexed_struct(address)));
        if (!metadata_of(call, note_kind))
            set_metadata(call, note_kind, LLVMMDNodeInContext2(context, &example, 1));
    }
}

Shape *noted_shape(Arena *arena, Value allocation) {
    Value note = metadata_of(allocation, note_kind);
    Shape *shape =
        note ? shape_of_type(arena, module_of(allocation), LLVMTypeOf(operand(note, 0))) : NULL;
    if (shape)
        shape->is_guess = true;
    return shape;
}

Extent field_everywhere(const Shape *shape, const Field *field) {
    if (is_one_run(shape))
        return (Extent){position_steps(field->unit, -UNBOUNDED, UNBOUNDED), field->unit};
    int64_t period = shape->is_open_ended ? 0 : shape->bytes;
    Position elements = position_steps(period, -UNBOUNDED, UNBOUNDED);
    return (Extent){position_sum(field->extent.start, elements), field->extent.bytes};
}

const Field *field_at(const Shape *shape, int64_t offset) {
    const Field *found = NULL;
    offset = shape->is_open_ended || !shape->bytes ? offset : modulo(offset, shape->bytes);
    vec_each (field, &shape->fields)
        if (extents_overlap(field->extent, (Extent){position_exact(offset), 1})) {
            if (found)
                return NULL;
            found = field;
        }
    return found;
}

bool roams(const Shape *shape, Position position) {
    if (shape->is_open_ended || !shape->bytes)
        return position.stride != 0;
    return position.stride % shape->bytes != 0;
}

const Field *field_around(const Shape *shape, Position position) {
    if (is_one_run(shape) || position.anchor < 0 || shape->bytes == 0 ||
        (position.anchor >= shape->bytes && !shape->is_open_ended && !shape->is_declared))
        return NULL;
    const Field *field = field_at(shape, position.anchor);
    bool is_array = field && (field->extent.bytes > field->unit || field->extent.start.stride);
    return is_array && field->kind != KIND_UNKNOWN && position.stride % field->unit == 0 ? field
                                                                                         : NULL;
}

bool shape_has_pointer_at(const Shape *shape, Position position) {
    const Field *around = field_around(shape, position);
    if (around)
        return around->kind == KIND_POINTER;
    bool found = false;
    vec_each (field, &shape->fields)
        if (extents_overlap(field_everywhere(shape, field), (Extent){position, sizeof(void *)})) {
            if (field->kind != KIND_POINTER)
                return false;
            found = true;
        }
    return found;
}
