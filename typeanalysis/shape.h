/* What a declaration says of memory: a C type, flattened into runs of scalars. */
#ifndef AD_TYPEANALYSIS_SHAPE_H
#define AD_TYPEANALYSIS_SHAPE_H

#include "typeanalysis/kinds.h"
#include "typeanalysis/position.h"

typedef struct Shape Shape;

/* Scalars of one kind, side by side. */
typedef struct {
    Extent extent; /* within one element of the shape; several starts in an array of structs */
    int64_t unit;  /* the bytes of each scalar */
    Kinds kind;
    const Shape *pointee; /* of a pointer, or null */
} Field;

struct Shape {
    int64_t bytes;
    VEC(Field) fields;
    bool is_open_ended; /* it ends in a flexible array, and so never repeats */
    bool is_declared;   /* of a variable: nothing else follows its first element */
    bool is_guess;      /* from what the memory is first used as */
};

typedef VEC(Shape *) Shapes;

Shape scalar_shape(Arena *arena, Kinds kind, int64_t bytes, const Shape *pointee);
/* A count of 0 makes a flexible array. */
Shape array_shape(Arena *arena, const Shape *element, int64_t count);
void shape_add_member(Arena *arena, Shape *shape, const Shape *member, Position place);

/* Arrays at the top of `type` are dropped: a shape describes one element. */
Shape *shape_of_type(Arena *arena, Module module, Type type);
Shape *shape_of_variable(Arena *arena, Module module, Type type);

/* The named struct that a getelementptr indexes, or null. */
Type indexed_struct(Value address);
/* Simplification may turn the accesses to a new struct into byte offsets. Before it, this notes on
 * each call the struct that its result is used as. */
void note_allocated_structs(Value function);
Shape *noted_shape(Arena *arena, Value allocation);

/* Reads the table of docs/ir-form.md. False if it is malformed. */
bool shapes_parse(Arena *arena, const char *text, Shapes *shapes);

/* Where a field lies in an array of the shape. */
Extent field_everywhere(const Shape *shape, const Field *field);

/* The one field at an offset into an array of the shape, or null. */
const Field *field_at(const Shape *shape, int64_t offset);
/* Whether the offsets of `position` fall on different places of one element. */
bool roams(const Shape *shape, Position position);

/* The field that an index cannot leave, or null. C keeps `s->a[i]` inside `a`, though its stride
 * alone would let it roam over all of `s`. */
const Field *field_around(const Shape *shape, Position position);

/* Whether the shape has a pointer, and nothing else, at every offset of `position`. */
bool shape_has_pointer_at(const Shape *shape, Position position);

#endif
