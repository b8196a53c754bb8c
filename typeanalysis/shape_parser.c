/* Reads the shapes that the front end has written into a request. */
#include "typeanalysis/shape.h"

#include <stdlib.h>

enum { DEEPEST_SHAPE = 200 };

typedef struct {
    Arena *arena;
    const char *next;
    const Shapes *table;
    unsigned depth;
    bool failed;
} Parser;

static bool accept(Parser *parser, char letter) {
    bool found = *parser->next == letter;
    parser->next += found;
    return found;
}

static void expect(Parser *parser, char letter) { parser->failed |= !accept(parser, letter); }

static bool at_digit(const Parser *parser) { return *parser->next >= '0' && *parser->next <= '9'; }

static int64_t parse_number(Parser *parser) {
    char *end = NULL;
    parser->failed |= !at_digit(parser);
    int64_t number = strtoll(parser->next, &end, 10);
    parser->next = end;
    parser->failed |= number >= UNBOUNDED;
    return parser->failed ? 0 : number;
}

static Shape parse_float(Parser *parser) {
    static const struct {
        int64_t bits, bytes;
        Kinds kind;
    } floats[] = {{16, 2, KIND_HALF},
                  {32, 4, KIND_FLOAT},
                  {64, 8, KIND_DOUBLE},
                  {80, 16, KIND_EXTENDED},
                  {128, 16, KIND_QUAD}};
    int64_t bits = parse_number(parser);
    for (unsigned i = 0; i < COUNT_OF(floats); i++)
        if (floats[i].bits == bits)
            return scalar_shape(parser->arena, floats[i].kind, floats[i].bytes, NULL);
    parser->failed = true;
    return (Shape){0};
}

static Shape parse_pointer(Parser *parser) {
    const Shape *pointee = NULL;
    if (at_digit(parser)) {
        int64_t index = parse_number(parser);
        parser->failed |= index >= parser->table->count;
        pointee = parser->failed ? NULL : parser->table->at[index];
    }
    return scalar_shape(parser->arena, KIND_POINTER, sizeof(void *), pointee);
}

static Shape parse_shape(Parser *parser);

static Shape parse_array(Parser *parser) {
    int64_t count = parse_number(parser);
    expect(parser, ' ');
    Shape element = parse_shape(parser);
    expect(parser, ']');
    parser->failed |= count && element.bytes >= UNBOUNDED / count;
    return parser->failed ? element : array_shape(parser->arena, &element, count);
}

static Shape parse_struct(Parser *parser) {
    Shape shape = {.bytes = parse_number(parser)};
    while (!parser->failed && accept(parser, ' ')) {
        int64_t offset = parse_number(parser);
        expect(parser, ':');
        Shape member = parse_shape(parser);
        shape_add_member(parser->arena, &shape, &member, position_exact(offset));
    }
    expect(parser, '}');
    return shape;
}

static Shape parse_shape(Parser *parser) {
    Shape shape = {0};
    if (++parser->depth > DEEPEST_SHAPE)
        parser->failed = true;
    else if (accept(parser, 'i'))
        shape = scalar_shape(parser->arena, KIND_INTEGER, (parse_number(parser) + 7) / 8, NULL);
    else if (accept(parser, '?'))
        shape = scalar_shape(parser->arena, KIND_UNKNOWN, parse_number(parser), NULL);
    else if (accept(parser, 'f'))
        shape = parse_float(parser);
    else if (accept(parser, 'p'))
        shape = parse_pointer(parser);
    else if (accept(parser, '['))
        shape = parse_array(parser);
    else {
        expect(parser, '{');
        shape = parse_struct(parser);
    }
    parser->depth--;
    return shape;
}

bool shapes_parse(Arena *arena, const char *text, Shapes *shapes) {
    if (!*text)
        return true;
    for (const char *entry = text; entry; entry = strchr(entry + 1, ';'))
        vec_push(arena, shapes, arena_new(arena, Shape));
    Parser parser = {.arena = arena, .next = text, .table = shapes};
    for (unsigned i = 0; i < shapes->count && !parser.failed; i++) {
        *shapes->at[i] = parse_shape(&parser);
        expect(&parser, i + 1 < shapes->count ? ';' : '\0');
    }
    return !parser.failed;
}
