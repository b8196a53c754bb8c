/* The abstract memory of a program: objects, and within them the cells that accesses touch.
 *
 * An object is *collapsed* if the analysis has given up telling it from others: any collapsed object
 * may be any other, and its bytes may hold anything. A pointer leads only to collapsed objects or to
 * none, and the pointers in a collapsed object lead to collapsed ones. See collapse.c. */
#ifndef AD_TYPEANALYSIS_MEMORY_H
#define AD_TYPEANALYSIS_MEMORY_H

#include "ir/map.h"
#include "typeanalysis/shape.h"

typedef struct Cell Cell;
typedef struct Object Object;
typedef VEC(Cell *) Cells;
typedef VEC(Object *) Objects;

typedef struct {
    Object *object;
    Position position;
    bool is_hull; /* of single offsets, and no step has been added to it since */
} Target;

typedef VEC(Target) Targets;

/* What is known of an integer, a pointer, or the scalars of a cell. It only grows. */
typedef struct {
    Kinds held;        /* what was put there */
    Kinds expected;    /* what it is later used as */
    Targets targets;   /* where it may point */
    Value value;       /* that it describes; null for a cell */
    unsigned objects;  /* among the targets */
    bool is_collapsed; /* they are */
    bool is_widened;   /* the universal object stands for those that are not listed */
} Content;

typedef enum {
    OBJECT_STACK,
    OBJECT_HEAP,
    OBJECT_GLOBAL,
    OBJECT_FUNCTION,
    OBJECT_OUTSIDE, /* there before the call; two such objects may be the same memory */
} ObjectKind;

/* Whom an object belongs to before the call, or is handed to during it. A set. */
typedef unsigned EscapeSet;

enum {
    WORLD_SHADOWED = 1 << 0, /* the caller's, with a shadow of the caller's */
    WORLD_SCRATCH = 1 << 1,  /* the caller's, with a shadow for this call */
    WORLD_CONSTANT = 1 << 2, /* the caller's or a library's, without a shadow */
    WORLD_GLOBAL = 1 << 3,   /* a global, or what one reaches */
    WORLD_CONTEXT = 1 << 4,  /* what a context reaches, and all else that is collapsed */
};

struct Object {
    ObjectKind kind;
    unsigned id;
    Value origin;         /* the alloca, call or global; or the parameter or load that reaches it */
    EscapeSet home;       /* none for what the program allocates */
    EscapeSet worlds;     /* `home`, and those that have been given a pointer to it */
    bool is_private;      /* of outside memory: no other pointer leads to it */
    bool is_mapped;       /* it is collapsed, and its shadow is found by its address */
    bool is_stored;       /* a pointer to it may lie in collapsed memory */
    const Shape *shape;   /* or null */
    Type first_struct;    /* that it was used as, if `shape` is a guess from that */
    bool is_contradicted; /* it is also used as an unrelated struct */
    Target whole;         /* anywhere in it */
    Cells cells;
    Values copies; /* that read or write it: they depend on all of its cells */
    Set has_copy;
    VEC(Content *) holders; /* that have pointed to it */
};

/* Scalars of `unit` bytes that fill an extent; or, with a unit of 0, a range that is copied. */
struct Cell {
    Object *object;
    unsigned id;
    Extent extent;
    int64_t unit;
    Content content;
    Cells overlaps;     /* itself among them */
    const Field *field; /* that declares it, or null */
    Object *pointee;    /* what a pointer here reached before the call */
    Values users;       /* the instructions that depend on `content` */
    Set has_user;
    Cell *next_alike; /* with the same key in `cell_at` */
    Values readers, writers;
    unsigned shifts; /* by the copies that carried it here */
};

typedef struct {
    Arena *arena;
    Objects objects;
    Cells cells;
    Map cell_at;   /* by a hash of the object and the extent */
    uint64_t work; /* comparisons of cells so far */
} Memory;

Object *memory_add_object(Memory *memory, ObjectKind kind, Value origin, EscapeSet home);
Cell *memory_find_cell(const Memory *memory, const Object *object, Extent extent, int64_t unit);
/* Finds the cell or adds it. */
Cell *memory_cell(Memory *memory, Object *object, Extent extent, int64_t unit);

typedef enum { TARGET_KNOWN, TARGET_NEW_POSITION, TARGET_NEW_OBJECT } Novelty;

Novelty targets_add(Arena *arena, Targets *targets, Target target);

/* What the cell's bytes may hold, and what they may be used as, by any access that overlaps it. */
Kinds cell_held(const Cell *cell);
Kinds cell_expected(const Cell *cell);

/* Whether it declares, or overlaps, a `char` array of a struct whose shadow the caller has given. */
bool is_char_array(const Cell *cell);
bool meets_char_array(const Cell *cell);

/* Objects, with all that the pointers in them lead to. Zero-initialised, it is empty and ready. */
typedef struct {
    Objects objects;
    Set members;
} Closure;

void closure_add(Arena *arena, Closure *closure, Object *object);
void closure_add_targets(Arena *arena, Closure *closure, const Targets *targets);

static inline bool is_collapsed(const Object *object) { return object->worlds & WORLD_CONTEXT; }
bool any_collapsed(const Cells *cells);
/* By its declared type, which for memory without one is never so. */
bool may_hold(const Object *object, Kinds kinds);
/* The one kind of float that all are declared arrays of, or KIND_UNKNOWN. */
Kinds declared_element(const Targets *targets);
bool object_is_read_only(const Object *object);
bool object_is_written(const Object *object);
/* Whether two different objects may be the same memory. */
bool objects_may_alias(const Object *a, const Object *b);
const char *spell_object(Arena *arena, const Object *object);

#endif
