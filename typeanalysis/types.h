/* Type analysis: what memory each pointer reaches, and what its bytes and each integer hold.
 *
 * One flow-insensitive, field-sensitive points-to graph covers the program. Call context comes from
 * inlining. A typed load or store says what it moves; this analysis exists for the moves that do
 * not, memcpy and integers, and for everyone who asks whether two accesses can meet.
 *
 * Its time is bounded, since it collapses the objects that it cannot afford to tell apart. */
#ifndef AD_TYPEANALYSIS_TYPES_H
#define AD_TYPEANALYSIS_TYPES_H

#include "ir/program.h"
#include "typeanalysis/memory.h"
#include "typeanalysis/operation.h"

/* What the caller says of one parameter of the root. */
typedef struct {
    bool is_active;     /* a floating value that carries a derivative */
    EscapeSet world;    /* of the memory behind a pointer */
    bool is_private;    /* no other pointer leads to that memory */
    bool is_restricted; /* fn takes the pointer as `restrict` */
    bool is_apart;      /* from all others that are, and so are their shadows */
    bool is_constant;   /* it is under `ad_const`, and only taken for a context */
    const Shape *shape; /* or null */
    Value given;        /* the entry call's operand, while the request is served; or null */
    Value global;       /* that the pointer names as a whole, or null */
} Input;

/* The cells that an instruction reads and writes. */
typedef struct Access {
    Cells read, written;
    struct Access *of_argument; /* of a call with a rule: the share of each argument */
    bool is_integral; /* it is known to move a mere integer, whatever else its cells hold */
} Access;

typedef struct Solver Solver;

typedef enum {
    COLLAPSE_AS_NEEDED,
    COLLAPSE_ALL, /* the least precision: what the analysis falls back to, and tests ask for */
} Precision;

typedef struct {
    Program *program;
    const Input *inputs;
    Memory memory;
    Map content_of, access_of, object_of;
    Map *layout_of;    /* filled as they are asked for */
    Object *foreign;   /* whatever a library or an opaque call points to */
    Object *universal; /* stands for every collapsed object */
    /* A *guest* is a collapsed object that is not mapped: it has a shadow of its own, or is constant.
     * If a pointer to one may lie in collapsed memory, an address no longer tells its shadow. */
    bool stores_guests;
    bool has_stops;    /* a pointer goes through `__ad_stop`, so constant memory cannot be mapped */
    bool has_given_up; /* objects were collapsed to save time */
    bool can_give_up;  /* not where there is a device, which has no map */
    Solver *solver;
    /* See threads.h. */
    Set concurrent; /* functions that several threads may run at once */
    Set shared;     /* objects that several of them may reach */
    Value orphan;   /* a directive that binds to the team which makes the entry call, or null */
} TypeFacts;

/* Metadata of a load or a store whose integer is nothing else, though a float shares its bytes. It is
 * empty if that float is the integer's twin, whose derivative lies in the shadow there. */
#define MERE_INTEGER "ad.integer"
/* Metadata of one whose integer a struct declares. Without optimisation clang tags no access, and the address of
 * a first member soon folds into its struct's. */
#define INTEGER_MEMBER "ad.member"

/* Marks of the root. */

/* Any memory that a context or a global reaches may be named by `ad_wrt`. */
#define HAS_WRT "ad-has-wrt"
/* The globals that a pointer may lead to have their shadows where that pointer would find them. */
#define MAPS_GLOBALS "ad-maps-globals"

TypeFacts *analyse_types(Program *program, const Input *inputs, Precision precision);
/* Gives these up too, and brings all facts up to date. False if they all were collapsed already. */
bool collapse_objects(TypeFacts *types, const Objects *objects);

/* These never return null, and give empty answers for what the analysis has not seen. */
const Targets *targets_of(const TypeFacts *types, Value value);
const Access *access_of(const TypeFacts *types, Value instruction);
Kinds kinds_of(const TypeFacts *types, Value value);

/* The object that an allocation, a global or a pointer parameter of the root stands for. */
Object *object_of(const TypeFacts *types, Value origin);

bool points_to(const TypeFacts *types, Value pointer, const Object *object);
bool points_to_collapsed(const TypeFacts *types, Value pointer);

/* A float, or an integer that may hold the bits of floats. */
bool carries_floats(const TypeFacts *types, Value value);
/* Such an integer, all of whose floats would be from the caller's `char` arrays. */
bool carries_only_chars(const TypeFacts *types, Value value);

/* Marks a call that ends the program with an error in the place of running. */
#define FAILS_WHEN_REACHED "ad-fails"

/* Such a call, or an indirect one whose possible callees are all known and have direct calls. */
bool is_unreachable_call(const TypeFacts *types, Value instruction);

/* Whether an access of the first instruction may touch a byte that one of the second does. */
bool cells_may_meet(const Cells *first, const Cells *second);

void print_types(const TypeFacts *types);

#endif
