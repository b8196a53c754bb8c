/* flang's runtime walks a table of each derived type's components. A model that did the same would mix all types in
 * the analyses. So the walk is made here, at compile time, into four functions for each type: to deepen a copy, to
 * destroy, to initialise, and to assign. For a polymorphic variable, a function compares its table with those of the type's
 * extensions. The tables' layout is that of flang's module `__fortran_type_info`. */
#include "plugin/fortran/fortran.h"

enum {
    TABLE_BYTES = 2,
    TABLE_COMPONENTS = 6,
    TABLE_PROCEDURES,
    TABLE_SPECIALS,
    TABLE_HAS_PARENT = 10
};
enum {
    PART_GENRE = 1,
    PART_CATEGORY,
    PART_KIND,
    PART_RANK,
    PART_OFFSET = 6,
    PART_LENGTH,
    PART_DERIVED,
    PART_BOUNDS = 10,
    PART_INITIAL
};
enum { GENRE_DATA = 1, GENRE_POINTER, GENRE_ALLOCATABLE };
enum {
    CATEGORY_REAL = 2,
    CATEGORY_COMPLEX,
    CATEGORY_CHARACTER,
    CATEGORY_LOGICAL,
    CATEGORY_DERIVED
};
enum {
    SPECIAL_SCALAR_ASSIGNMENT = 1,
    SPECIAL_ELEMENTAL_ASSIGNMENT,
    SPECIAL_FORMATTED_INPUT,
    SPECIAL_UNFORMATTED_INPUT,
    SPECIAL_ELEMENTAL_FINAL = 7,
    SPECIAL_ASSUMED_RANK_FINAL,
    SPECIAL_SCALAR_FINAL /* and then one for each rank */
};
enum { BINDING_DESCRIPTORS = 1, BINDING_IS_CONTIGUOUS = 3, BINDING_PROCEDURE = 5 };

typedef enum { DEEPEN, DESTROY, INITIALISE, ASSIGN, VISITS } VisitKind;

/* The tables. */

static Value member(Value constant, unsigned index) {
    return LLVMGetAggregateElement(constant, index);
}

static int64_t number(Value constant, unsigned index) {
    int64_t value = 0;
    constant_integer(member(constant, index), &value);
    return value;
}

/* Of a descriptor, or of an address in an integer. */
static Value pointee(Value constant, unsigned index) {
    Value address = member(member(constant, index), 0);
    return LLVMIsNull(address) || LLVMIsUndef(address) ? NULL
           : LLVMIsAConstantExpr(address)              ? operand(address, 0)
                                                       : address;
}

static Values entries(Arena *arena, Value constant, unsigned index) {
    Value list = pointee(constant, index);
    Values all = {0};
    for (unsigned i = 0; list && i < member_count(LLVMGlobalGetValueType(list)); i++)
        vec_push(arena, &all, member(LLVMGetInitializer(list), i));
    return all;
}

static bool is_table(Value global) {
    Type type = LLVMGlobalGetValueType(global);
    return is_struct(type) && LLVMGetStructName(type) && LLVMGetInitializer(global) &&
           has_prefix(LLVMGetStructName(type), "_QM__fortran_type_infoTderivedtype") &&
           !has_prefix(name_of(global), "_QM__fortran_");
}

static bool extends(Value table, Value ancestor) {
    Value own = LLVMGetInitializer(table);
    return !ancestor || table == ancestor ||
           (own && number(own, TABLE_HAS_PARENT) &&
            extends(pointee(member(LLVMGetInitializer(pointee(own, TABLE_COMPONENTS)), 0),
                            PART_DERIVED),
                    ancestor));
}

/* Without an ancestor, all types. */
static Values family_of(Unit *unit, Value ancestor) {
    Values family = {0};
    for (Value global = LLVMGetFirstGlobal(unit->module); global;
         global = LLVMGetNextGlobal(global))
        if (global == ancestor || (is_table(global) && extends(global, ancestor)))
            vec_push(unit->arena, &family, global);
    return family;
}

static TypeCode code_of(Value part) {
    int64_t kind = number(part, PART_KIND);
    int doublings = kind ? __builtin_ctzll((uint64_t)kind) : 0;
    switch (number(part, PART_CATEGORY)) {
    case CATEGORY_REAL:
        return kind == 4 ? TYPE_FLOAT : kind == 8 ? TYPE_DOUBLE : TYPE_UNKNOWN;
    case CATEGORY_COMPLEX:
        return kind == 4 ? TYPE_FLOAT_COMPLEX : kind == 8 ? TYPE_DOUBLE_COMPLEX : TYPE_UNKNOWN;
    case CATEGORY_CHARACTER:
        return kind == 1 ? TYPE_CHAR : TYPE_CHAR16 + doublings - 1;
    case CATEGORY_LOGICAL:
        return kind == 1 ? TYPE_BOOL : TYPE_LOGICAL16 + doublings - 1;
    case CATEGORY_DERIVED:
        return pointee(part, PART_DERIVED) ? TYPE_STRUCT : TYPE_UNKNOWN;
    default:
        return kind <= 8 ? TYPE_INT8 + doublings : TYPE_UNKNOWN;
    }
}

static Described describe_part(Value part) {
    return (Described){.rank = (int)number(part, PART_RANK),
                       .type = code_of(part),
                       .derived = pointee(part, PART_DERIVED)};
}

/* The table of the type `_QMmTname` is `_QMmEXdtXname`. */
Described describe_component(Type parent, unsigned index, Module module) {
    const char *name = LLVMGetStructName(parent), *own = name ? strrchr(name, 'T') : NULL;
    Arena arena = {0};
    Value table =
        own ? LLVMGetNamedGlobal(module, arena_format(&arena, "%.*sEXdtX%.*s", (int)(own - name),
                                                      name, (int)strcspn(own + 1, "."), own + 1))
            : NULL;
    Values parts = table && LLVMGetInitializer(table)
                       ? entries(&arena, LLVMGetInitializer(table), TABLE_COMPONENTS)
                       : (Values){0};
    Described found = {.rank = -1};
    vec_each (part, &parts)
        if (number(*part, PART_OFFSET) == member_offset(module, parent, index))
            found = describe_part(*part);
    arena_release(&arena);
    return found;
}

bool is_read_plainly(Arena *arena, Value table) {
    Value own = LLVMGetInitializer(table);
    if (!own)
        return false;
    Values specials = entries(arena, own, TABLE_SPECIALS),
           parts = entries(arena, own, TABLE_COMPONENTS);
    vec_each (special, &specials)
        if (number(*special, 0) == SPECIAL_FORMATTED_INPUT ||
            number(*special, 0) == SPECIAL_UNFORMATTED_INPUT)
            return false;
    vec_each (part, &parts) {
        Value inner = pointee(*part, PART_DERIVED);
        if (number(*part, PART_GENRE) != GENRE_DATA || (inner && !is_read_plainly(arena, inner)))
            return false;
    }
    return true;
}

/* No model has parameters of length, or final procedures for an assumed rank or for contiguous arrays. */
static bool is_modelled(Unit *unit, Value table, Set *seen) {
    Value own = LLVMGetInitializer(table);
    if (!own || !set_add(unit->arena, seen, table))
        return own || has_prefix(name_of(table), "_QM__fortran_");
    Values specials = entries(unit->arena, own, TABLE_SPECIALS),
           parts = entries(unit->arena, own, TABLE_COMPONENTS);
    vec_each (special, &specials)
        if (number(*special, 0) == SPECIAL_ASSUMED_RANK_FINAL ||
            (number(*special, 0) > SPECIAL_SCALAR_FINAL &&
             (!number(*special, BINDING_DESCRIPTORS) || number(*special, BINDING_IS_CONTIGUOUS))))
            return false;
    vec_each (part, &parts) {
        Value inner = pointee(*part, PART_DERIVED);
        if (number(*part, PART_GENRE) > GENRE_ALLOCATABLE ||
            (inner && number(*part, PART_GENRE) != GENRE_POINTER &&
             !is_modelled(unit, inner, seen)))
            return false;
    }
    return true;
}

/* The defined assignment of a component, or null. */
static Value assignment_of(Arena *arena, Value part) {
    Value table = pointee(part, PART_DERIVED);
    Values specials = table && LLVMGetInitializer(table)
                          ? entries(arena, LLVMGetInitializer(table), TABLE_SPECIALS)
                          : (Values){0};
    vec_each (special, &specials)
        if (number(*special, 0) == SPECIAL_ELEMENTAL_ASSIGNMENT ||
            (number(*special, 0) == SPECIAL_SCALAR_ASSIGNMENT && !number(part, PART_RANK)))
            return *special;
    return NULL;
}

static bool is_assigned_by_call(Unit *unit, Value part, Set *seen);

/* Whether the assignment of that type, or of an extension unless it is exact, may come to a defined one. */
static bool has_defined_parts(Unit *unit, Value table, bool is_exact, Set *seen) {
    Values family = is_exact ? (Values){&table, 1, 1} : family_of(unit, table);
    vec_each (type, &family) {
        if (!LLVMGetInitializer(*type) || !set_add(unit->arena, seen, *type))
            continue;
        Values parts = entries(unit->arena, LLVMGetInitializer(*type), TABLE_COMPONENTS);
        vec_each (part, &parts)
            if (is_assigned_by_call(unit, *part, seen))
                return true;
    }
    return false;
}

static bool is_assigned_by_call(Unit *unit, Value part, Set *seen) {
    int64_t genre = number(part, PART_GENRE);
    return genre != GENRE_POINTER && number(part, PART_CATEGORY) == CATEGORY_DERIVED &&
           (assignment_of(unit->arena, part) ||
            has_defined_parts(unit, pointee(part, PART_DERIVED), genre == GENRE_DATA, seen));
}

/* The functions. */

typedef struct {
    Session *session;
    Builder builder;
    Value function;
} Visitor;

static Value i64(const Visitor *visitor, int64_t value) {
    return constant_i64(visitor->session->unit->context, value);
}

Value call_model(Session *session, Builder builder, const char *name, const Value *known,
                 const Value *arguments, unsigned count) {
    Arena *arena = session->unit->arena;
    Values all = {0};
    for (unsigned i = 0; known && i < KNOWN_ARGUMENTS; i++)
        vec_push(arena, &all, known[i]);
    for (unsigned i = 0; i < count; i++)
        vec_push(arena, &all, arguments[i]);
    return runtime_call(&session->runtime, builder,
                        arena_format(arena, "__ad_run_fortran_%s", name), all.at);
}

static Value visitor_of(Session *session, Value table, VisitKind kind, bool is_exact);

static int64_t count_elements(Value part) {
    Value bounds = pointee(part, PART_BOUNDS);
    int64_t count = 1;
    for (unsigned i = 0; bounds && i < number(part, PART_RANK); i++) {
        Value pair = member(LLVMGetInitializer(bounds), i);
        int64_t extent = number(member(pair, 1), 2) - number(member(pair, 0), 2) + 1;
        count *= extent > 0 ? extent : 0;
    }
    return count;
}

static int64_t element_bytes(Value part) {
    Value table = pointee(part, PART_DERIVED);
    int64_t category = number(part, PART_CATEGORY), kind = number(part, PART_KIND);
    if (category == CATEGORY_DERIVED)
        return table && LLVMGetInitializer(table) ? number(LLVMGetInitializer(table), TABLE_BYTES)
                                                  : 0;
    return kind * (category == CATEGORY_CHARACTER ? number(member(part, PART_LENGTH), 2)
                   : category == CATEGORY_COMPLEX ? 2
                                                  : 1);
}

static void initialise_part(const Visitor *visitor, Value part, Value address) {
    Value initial = pointee(part, PART_INITIAL), table = pointee(part, PART_DERIVED);
    Module module = visitor->session->unit->module;
    int64_t genre = number(part, PART_GENRE);
    if (initial && genre != GENRE_ALLOCATABLE) {
        LLVMBuildMemCpy(visitor->builder, address, 1, initial, 1,
                        i64(visitor, allocated_bytes(module, LLVMGlobalGetValueType(initial))));
        return;
    }
    Value arguments[] = {address,
                         i64(visitor, number(part, PART_RANK)),
                         i64(visitor, code_of(part) ? (int)code_of(part) : -1),
                         i64(visitor, element_bytes(part)),
                         i64(visitor, genre == GENRE_POINTER ? IS_POINTER : IS_ALLOCATABLE),
                         table ? table : LLVMConstNull(LLVMTypeOf(address)),
                         i64(visitor, number(part, PART_CATEGORY) == CATEGORY_DERIVED)};
    call_model(visitor->session, visitor->builder, "establish", NULL, arguments,
               COUNT_OF(arguments));
}

/* The parent is finalised as its child is. */
static void visit_part(const Visitor *visitor, Value part, bool is_parent, VisitKind kind) {
    Builder builder = visitor->builder;
    Value address = build_offset(builder, LLVMGetParam(visitor->function, 0),
                                 i64(visitor, number(part, PART_OFFSET)));
    Value table = pointee(part, PART_DERIVED), finality = LLVMGetParam(visitor->function, 2),
          known[KNOWN_ARGUMENTS];
    int64_t genre = number(part, PART_GENRE);
    if (kind == INITIALISE && (genre != GENRE_DATA || pointee(part, PART_INITIAL))) {
        initialise_part(visitor, part, address);
    } else if (genre == GENRE_ALLOCATABLE) {
        describe_elements(visitor->session, describe_part(part), known);
        call_model(visitor->session, builder, kind == DEEPEN ? "deepen_part" : "destroy_part",
                   known, (Value[]){address, finality}, 2);
    } else if (genre == GENRE_DATA && table && LLVMGetInitializer(table)) {
        Value own = is_parent ? finality
                              : LLVMConstInt(LLVMTypeOf(finality),
                                             FINAL_SCALAR + number(part, PART_RANK), false);
        Value arguments[] = {
            address, i64(visitor, count_elements(part)), i64(visitor, element_bytes(part)),
            visitor_of(visitor->session, table, kind, true),
            LLVMBuildSelect(builder, LLVMBuildIsNull(builder, finality, ""), finality, own, "")};
        call_model(visitor->session, builder, "visit_each", NULL, arguments, COUNT_OF(arguments));
    }
}

/* Leaves the builder where the condition holds, and returns the block for where it does not. */
static Block build_if(const Visitor *visitor, Value condition) {
    Context context = visitor->session->unit->context;
    Block yes = LLVMAppendBasicBlockInContext(context, visitor->function, "");
    Block no = LLVMAppendBasicBlockInContext(context, visitor->function, "");
    LLVMBuildCondBr(visitor->builder, condition, yes, no);
    LLVMPositionBuilderAtEnd(visitor->builder, yes);
    return no;
}

/* The first element stands for its array. */
static void finalise_array(const Visitor *visitor, Value procedure, Block done) {
    Builder builder = visitor->builder;
    Value element = LLVMGetParam(visitor->function, 0), array = LLVMGetParam(visitor->function, 1);
    runtime_fail_if(
        &visitor->session->runtime, builder, LLVMBuildIsNull(builder, array, ""),
        "libad: error: a final procedure for arrays applies to a component or to a parent type\n"
        "  way out: make the component allocatable, or the procedure elemental");
    Value first = LLVMBuildLoad2(builder, LLVMTypeOf(element), array, "");
    Block later = build_if(visitor, LLVMBuildICmp(builder, LLVMIntEQ, element, first, ""));
    build_call(builder, procedure, &array, 1);
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, later);
}

/* A procedure for the rank comes before an elemental one. */
static void finalise(const Visitor *visitor, Value table) {
    Session *session = visitor->session;
    Builder builder = visitor->builder;
    Values specials = entries(session->unit->arena, LLVMGetInitializer(table), TABLE_SPECIALS);
    Value finality = LLVMGetParam(visitor->function, 2),
          element = LLVMGetParam(visitor->function, 0);
    Block done = LLVMAppendBasicBlockInContext(session->unit->context, visitor->function, "");
    vec_each_reversed (special, &specials) {
        int64_t rank = number(*special, 0) - SPECIAL_SCALAR_FINAL;
        if (number(*special, 0) < SPECIAL_ELEMENTAL_FINAL)
            continue;
        Value wanted =
            LLVMConstInt(LLVMTypeOf(finality), rank < 0 ? FINAL_NONE : FINAL_SCALAR + rank, false);
        Block otherwise = build_if(visitor, LLVMBuildICmp(builder, rank < 0 ? LLVMIntNE : LLVMIntEQ,
                                                          finality, wanted, ""));
        if (rank > 0)
            finalise_array(visitor, pointee(*special, BINDING_PROCEDURE), done);
        else
            build_call(builder, pointee(*special, BINDING_PROCEDURE), &element, 1);
        LLVMBuildBr(builder, done);
        LLVMPositionBuilderAtEnd(builder, otherwise);
    }
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, done);
}

static Visitor open_visitor(Session *session, const char *name, VisitKind kind) {
    Value like = runtime_declare(&session->runtime, kind == ASSIGN ? "__ad_run_fortran_move_bytes"
                                                                   : "__ad_run_fortran_leave");
    Visitor visitor = {session, LLVMCreateBuilderInContext(session->unit->context),
                       LLVMAddFunction(session->unit->module, name, LLVMGlobalGetValueType(like))};
    LLVMSetLinkage(visitor.function, LLVMInternalLinkage);
    open_block(visitor.builder, visitor.function);
    return visitor;
}

static Value close_visitor(const Visitor *visitor) {
    LLVMBuildRetVoid(visitor->builder);
    LLVMDisposeBuilder(visitor->builder);
    return visitor->function;
}

/* Calls a defined assignment on one element, and destroys the right side. */
static Value caller_of(Session *session, Value table, Value special) {
    Unit *unit = session->unit;
    Value procedure = pointee(special, BINDING_PROCEDURE);
    const char *name =
        arena_format(unit->arena, "__ad_fortran_call_%s_%s", name_of(procedure), name_of(table));
    if (LLVMGetNamedFunction(unit->module, name))
        return LLVMGetNamedFunction(unit->module, name);
    Visitor visitor = open_visitor(session, name, ASSIGN);
    Value parameters[3], sides[2];
    LLVMGetParams(visitor.function, parameters);
    for (unsigned i = 0; i < COUNT_OF(sides); i++) {
        Value own = build_entry_alloca(visitor.builder, descriptor_type(unit->context, 0, true));
        Value bytes = member(LLVMGetInitializer(table), TABLE_BYTES);
        call_model(session, visitor.builder, "describe_side", NULL,
                   (Value[]){own, parameters[i], bytes, table, parameters[2]}, 5);
        sides[i] = number(special, BINDING_DESCRIPTORS) >> i & 1 ? own : parameters[i];
    }
    build_call(visitor.builder, procedure, sides, COUNT_OF(sides));
    Value none = LLVMConstInt(LLVMInt32TypeInContext(unit->context), FINAL_NONE, false);
    build_call(visitor.builder, visitor_of(session, table, DESTROY, true),
               (Value[]){parameters[1], parameters[2], none}, 3);
    return close_visitor(&visitor);
}

static void move_between(const Visitor *visitor, int64_t start, int64_t end) {
    Builder builder = visitor->builder;
    if (start < end)
        LLVMBuildMemCpy(
            builder, build_offset(builder, LLVMGetParam(visitor->function, 0), i64(visitor, start)),
            1, build_offset(builder, LLVMGetParam(visitor->function, 1), i64(visitor, start)), 1,
            i64(visitor, end - start));
}

/* The left side has no allocated parts, and the right side is a copy, of which nothing is left. */
static void assign_parts(const Visitor *visitor, Value table) {
    Session *session = visitor->session;
    Unit *unit = session->unit;
    Builder builder = visitor->builder;
    Values parts = entries(unit->arena, LLVMGetInitializer(table), TABLE_COMPONENTS);
    int64_t done = 0;
    vec_each (part, &parts) {
        if (!is_assigned_by_call(unit, *part, &(Set){0}))
            continue;
        int64_t offset = number(*part, PART_OFFSET);
        bool is_data = number(*part, PART_GENRE) == GENRE_DATA;
        move_between(visitor, done, offset);
        Value inner = pointee(*part, PART_DERIVED), special = assignment_of(unit->arena, *part);
        Value arguments[] = {
            build_offset(builder, LLVMGetParam(visitor->function, 0), i64(visitor, offset)),
            build_offset(builder, LLVMGetParam(visitor->function, 1), i64(visitor, offset)),
            special ? caller_of(session, inner, special)
                    : visitor_of(session, inner, ASSIGN, is_data),
            i64(visitor, count_elements(*part)), i64(visitor, element_bytes(*part))};
        Value known[KNOWN_ARGUMENTS];
        if (is_data) {
            call_model(session, builder, "assign_each", NULL, arguments, COUNT_OF(arguments));
            done = offset + count_elements(*part) * element_bytes(*part);
        } else {
            describe_elements(session, describe_part(*part), known);
            call_model(session, builder, "assign_part", known, arguments, 3);
            done =
                offset + allocated_bytes(unit->module,
                                         descriptor_type(unit->context,
                                                         (unsigned)number(*part, PART_RANK), true));
        }
    }
    move_between(visitor, done, number(LLVMGetInitializer(table), TABLE_BYTES));
}

/* The parent is the first component, and is finalised last. */
static void visit_parts(const Visitor *visitor, Value table, VisitKind kind) {
    Arena *arena = visitor->session->unit->arena;
    Value own = LLVMGetInitializer(table);
    Values parts = entries(arena, own, TABLE_COMPONENTS),
           procedures = entries(arena, own, TABLE_PROCEDURES);
    if (kind == DESTROY)
        finalise(visitor, table);
    vec_each_reversed (part, &parts)
        visit_part(visitor, *part, part == parts.at && number(own, TABLE_HAS_PARENT), kind);
    for (unsigned i = 0; kind == INITIALISE && i < procedures.count; i++) {
        Value element = LLVMGetParam(visitor->function, 0), initial = pointee(procedures.at[i], 2);
        LLVMBuildStore(
            visitor->builder, initial ? initial : LLVMConstNull(LLVMTypeOf(element)),
            build_offset(visitor->builder, element, i64(visitor, number(procedures.at[i], 1))));
    }
}

static void dispatch(const Visitor *visitor, const Values *family, VisitKind kind) {
    Session *session = visitor->session;
    Builder builder = visitor->builder;
    Value parameters[3];
    LLVMGetParams(visitor->function, parameters);
    Value own =
        call_model(session, builder, "type_of", NULL, &parameters[kind == ASSIGN ? 2 : 1], 1);
    vec_each (table, family) {
        Block otherwise = build_if(visitor, LLVMBuildICmp(builder, LLVMIntEQ, own, *table, ""));
        if (is_modelled(session->unit, *table, &(Set){0}))
            build_call(builder, visitor_of(session, *table, kind, true), parameters, 3);
        else
            LLVMBuildBr(builder, otherwise);
        if (!LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(builder)))
            LLVMBuildRetVoid(builder);
        LLVMPositionBuilderAtEnd(builder, otherwise);
    }
    runtime_fail_if(
        &session->runtime, builder, LLVMBuildIsNotNull(builder, own, ""),
        "libad: error: a polymorphic variable has a type that the plugin has not seen, or has no "
        "model of\n"
        "  way out: compile that type's module with the plugin and -flto, and see docs/fortran.md");
    if (kind == ASSIGN)
        call_model(session, builder, "move_bytes", NULL, parameters, 3);
}

static Value visitor_of(Session *session, Value table, VisitKind kind, bool is_exact) {
    static const char *const words[VISITS] = {"deepen", "destroy", "initialise", "assign"};
    Unit *unit = session->unit;
    if (table && !LLVMGetInitializer(table))
        return runtime_declare(&session->runtime, "__ad_run_fortran_leave");
    Values family = is_exact ? (Values){0} : family_of(unit, table);
    is_exact |= table && family.count == 1;
    const char *name = arena_format(unit->arena, "__ad_fortran_%s_%s_%s", words[kind],
                                    is_exact ? "type" : "class", table ? name_of(table) : "");
    if (LLVMGetNamedFunction(unit->module, name))
        return LLVMGetNamedFunction(unit->module, name);
    Visitor visitor = open_visitor(session, name, kind);
    if (!is_exact)
        dispatch(&visitor, &family, kind);
    else if (kind == ASSIGN)
        assign_parts(&visitor, table);
    else
        visit_parts(&visitor, table, kind);
    return close_visitor(&visitor);
}

static bool is_intrinsic(Described described) {
    return described.type ? described.type != TYPE_STRUCT
                          : described.layout && !has_addendum(described.layout);
}

Value assigner_of(Session *session, Described described) {
    return !is_intrinsic(described) &&
                   has_defined_parts(session->unit, described.derived, false, &(Set){0})
               ? visitor_of(session, described.derived, ASSIGN, false)
               : LLVMConstNull(pointer_type(session->unit->context));
}

static const char *name_of_move(TypeCode type) {
    switch (type) {
    case TYPE_FLOAT:
        return "float";
    case TYPE_DOUBLE:
        return "double";
    case TYPE_FLOAT_COMPLEX:
        return "float_complex";
    case TYPE_DOUBLE_COMPLEX:
        return "double_complex";
    case TYPE_INT32:
        return "int32";
    case TYPE_INT64:
        return "int64";
    default:
        return "bytes";
    }
}

/* With a size that the analyses see, they can tell the components apart. */
static Value mover_of(Session *session, Described described) {
    Unit *unit = session->unit;
    Value general =
        runtime_declare(&session->runtime, arena_format(unit->arena, "__ad_run_fortran_move_%s",
                                                        name_of_move(described.type)));
    Value table = described.derived;
    if (!table || !LLVMGetInitializer(table) || family_of(unit, table).count > 1)
        return general;
    const char *name = arena_format(unit->arena, "__ad_fortran_move_%s", name_of(table));
    Value function = LLVMGetNamedFunction(unit->module, name);
    if (function)
        return function;
    Visitor visitor = open_visitor(session, name, ASSIGN);
    move_between(&visitor, 0, number(LLVMGetInitializer(table), TABLE_BYTES));
    return close_visitor(&visitor);
}

bool describe_elements(Session *session, Described described, Value arguments[KNOWN_ARGUMENTS]) {
    Context context = session->unit->context;
    arguments[0] = constant_i64(context, described.rank);
    arguments[1] = constant_i64(context, described.type);
    arguments[2] = mover_of(session, described);
    for (VisitKind kind = DEEPEN; kind <= INITIALISE; kind++)
        arguments[3 + kind] = is_intrinsic(described)
                                  ? runtime_declare(&session->runtime, "__ad_run_fortran_leave")
                                  : visitor_of(session, described.derived, kind, false);
    return !described.derived || is_modelled(session->unit, described.derived, &(Set){0});
}
