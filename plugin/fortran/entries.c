/* Reads a call of the module `ad`, checks it, and leaves a request in its place. Each argument comes as a descriptor, so
 * its type and rank are known; a marker is one of the module's variables. All is passed by reference, so a real scalar
 * is an array of one element. */
#include "plugin/fortran/fortran.h"

#include "plugin/session/request.h"

static const char marker_prefix[] = "__ad_marker_";
static const char entry_points[] =
    "ad_augment_ ad_autodiff_ ad_check_gradient_ ad_fwddiff_ ad_gradient_ ad_hessian_ "
    "ad_hessian_vector_ ad_jacobian_ ad_reverse_ ad_solve_";
static const char shapes[] = "f32;f64;i32;i64";

typedef struct {
    Session *session;
    Unit *unit;
    Value call;
    const char *mode;
    unsigned next, width; /* the next operand of the call */
    bool fills_array;
    const char *options, *groups; /* the words */
    Values option_operands, group_operands;
    Actuals actuals;
    Type result_type;
    int parameters; /* of fn, or -1 if it is in another file */
    Actual into;
    Value rows, columns;
    TypeCode element;   /* of the input */
    bool has_layout;    /* a batch, or strides */
    Value tape, result; /* where those are to be stored */
    bool has_failed;
} Reader;

bool is_entry_point(Value function) {
    return LLVMIsDeclaration(function) && name_is_in(name_from(name_of(function)), entry_points);
}

static bool is_mode(const Reader *reader, const char *modes) {
    return name_is_in(name_from(reader->mode), modes);
}

/* Only the first mistake is reported, and reading goes on with harmless values. */
static void require(Reader *reader, bool holds, const char *cause, const char *way_out) {
    if (!holds && !reader->has_failed)
        report_problem(reader->unit, (Problem){reader->call, cause, way_out}, NULL);
    reader->has_failed |= !holds;
}

/* Arguments. */

static bool has_more(const Reader *reader) {
    return !reader->has_failed && reader->next < operand_count(reader->call) &&
           !LLVMIsNull(operand(reader->call, reader->next));
}

static Value base_in(Described known) {
    return known.built ? member_in(known.built, (unsigned[]){MEMBER_BASE}, 1) : NULL;
}

static const char *next_marker(const Reader *reader) {
    Value base =
        has_more(reader) ? base_in(describe_descriptor(operand(reader->call, reader->next))) : NULL;
    return LLVMIsAGlobalVariable(base) && has_prefix(name_of(base), marker_prefix)
               ? name_of(base) + strlen(marker_prefix)
               : NULL;
}

/* What a scalar always holds, or null: flang puts a literal into a variable of its own. */
static Value sole_value(Described known) {
    Value base = known.rank == 0 ? base_in(known) : NULL, value = NULL;
    if (LLVMIsAGlobalVariable(base))
        return LLVMIsGlobalConstant(base) ? LLVMGetInitializer(base) : NULL;
    unsigned uses = 0;
    if (LLVMIsAAllocaInst(base))
        each_use (use, base) {
            Value user = LLVMGetUser(use);
            value = LLVMIsAStoreInst(user) && operand(user, 1) == base ? operand(user, 0) : value;
            uses++;
        }
    return uses == 2 ? value : NULL;
}

static Actual take(Reader *reader, const char *marker, const char *what) {
    require(reader, has_more(reader) && !next_marker(reader),
            arena_format(reader->unit->arena, "'ad_%s' lacks %s", marker, what),
            "docs/fortran.md lists what follows each marker");
    if (reader->has_failed)
        return (Actual){LLVMConstNull(pointer_type(reader->unit->context)), {0}, NULL};
    Value descriptor = operand(reader->call, reader->next++);
    Actual actual = {descriptor, describe_descriptor(descriptor), NULL};
    /* A polymorphic scalar that is only passed on. */
    if (!actual.known.layout)
        actual.known = (Described){.layout = descriptor_type(reader->unit->context, 0, true),
                                   .type = TYPE_STRUCT};
    require(reader, actual.known.rank >= 0, "an argument of this call has an assumed rank",
            "pass it inside `select rank`");
    Value value = sole_value(actual.known);
    actual.procedure = calls_function(value, "ad_procedure_") ? operand(value, 0) : NULL;
    return actual;
}

static bool is_real(TypeCode type) { return type == TYPE_FLOAT || type == TYPE_DOUBLE; }

static bool may_be_active(const Actual *actual) {
    TypeCode type = actual->known.type;
    return !actual->procedure && (!type || type == TYPE_STRUCT || is_number(type));
}

static bool has_no_gaps(Described known) {
    Value stride = member_in(known.built, (unsigned[]){MEMBER_BYTES}, 1);
    int64_t bytes = 0, own = 0, extent = 0;
    bool has_none = known.rank == 0 || (stride && constant_integer(stride, &bytes));
    for (unsigned i = 0; has_none && (int)i < known.rank; i++, bytes *= extent) {
        Value step = member_in(known.built, (unsigned[]){MEMBER_DIMENSIONS, i, 2}, 3);
        Value length = member_in(known.built, (unsigned[]){MEMBER_DIMENSIONS, i, 1}, 3);
        has_none = step && constant_integer(step, &own) && own == bytes &&
                   ((length && constant_integer(length, &extent)) || (int)i + 1 == known.rank);
    }
    return has_none;
}

/* The address of its elements, side by side. */
static Value address_of(Reader *reader, Actual actual) {
    Builder builder = reader->unit->builder;
    Value base = base_in(actual.known), known[KNOWN_ARGUMENTS];
    if (actual.procedure || reader->has_failed)
        return actual.procedure ? actual.procedure : actual.descriptor;
    if (base && LLVMIsAAllocaInst(actual.descriptor) && has_no_gaps(actual.known))
        return base;
    Problem problem = {reader->call,
                       "a section with gaps cannot last from ad_augment to ad_reverse",
                       "copy it into an array of its own"};
    Value refusal = is_mode(reader, "augment adjoint")
                        ? problem_string(reader->unit, problem, NULL)
                        : LLVMConstNull(LLVMTypeOf(actual.descriptor));
    describe_elements(reader->session,
                      (Described){.rank = actual.known.rank,
                                  .type = actual.known.type == TYPE_STRUCT || !actual.known.type
                                              ? TYPE_CHAR
                                              : actual.known.type},
                      known);
    Value start = call_model(reader->session, builder, "open", known,
                             (Value[]){actual.descriptor, refusal}, 2);
    Value next = LLVMGetNextInstruction(reader->call);
    position_before(builder, next);
    call_model(reader->session, builder, "close", known, (Value[]){actual.descriptor, start}, 2);
    position_before(builder, reader->call);
    return start;
}

static Value take_number(Reader *reader, const char *marker, const char *what, bool is_floating) {
    Context context = reader->unit->context;
    Actual actual = take(reader, marker, what);
    TypeCode code = actual.known.type;
    require(reader,
            actual.known.rank == 0 &&
                (is_floating ? is_real(code) : code >= TYPE_INT8 && code <= TYPE_INT64),
            arena_format(reader->unit->arena, "'ad_%s' lacks %s", marker, what),
            is_floating ? "pass a real number there" : "pass an integer there");
    if (reader->has_failed)
        return constant_i64(context, 1);
    Type type = code == TYPE_FLOAT    ? LLVMFloatTypeInContext(context)
                : code == TYPE_DOUBLE ? LLVMDoubleTypeInContext(context)
                                      : LLVMIntTypeInContext(context, code == TYPE_INT64   ? 64
                                                                      : code == TYPE_INT32 ? 32
                                                                      : code == TYPE_INT8  ? 8
                                                                                           : 16);
    Value value = sole_value(actual.known);
    return value && LLVMIsAConstant(value)
               ? value
               : LLVMBuildLoad2(reader->unit->builder, type, address_of(reader, actual), "");
}

static Value count_in(Reader *reader, Actual actual) {
    return call_model(reader->session, reader->unit->builder, "count", NULL, &actual.descriptor, 1);
}

/* A scalar may be the first element of an array. */
static void check_room(Reader *reader, Actual actual, Value wanted, const char *cause) {
    Builder builder = reader->unit->builder;
    if (reader->has_failed || actual.known.rank == 0)
        return;
    Value count = count_in(reader, actual);
    wanted = LLVMBuildIntCast2(builder, wanted, LLVMTypeOf(count), true, "");
    /* The extent of an assumed size is -1. */
    Value is_short = LLVMBuildAnd(
        builder, LLVMBuildICmp(builder, LLVMIntSLT, count, wanted, ""),
        LLVMBuildICmp(builder, LLVMIntSGE, count, LLVMConstNull(LLVMTypeOf(count)), ""), "");
    stop_if(reader->session, builder, is_short,
            (Problem){reader->call, cause, "allocate it with the right size"});
}

static void check_writable(Reader *reader, Actual actual, const char *what) {
    Value base = base_in(actual.known);
    require(reader, !LLVMIsAGlobalVariable(base) || !LLVMIsGlobalConstant(base),
            arena_format(reader->unit->arena, "%s is written, but is a constant", what),
            "pass a variable");
}

/* Words. */

static const char *type_word(TypeCode type) { return type == TYPE_FLOAT ? "=f32" : "=f64"; }

static void add_option(Reader *reader, const char *word, const char *suffix) {
    reader->options = arena_format(reader->unit->arena, "%s %s%s", reader->options, word, suffix);
}

static void add_operand(Reader *reader, Values *list, Value value) {
    vec_push(reader->unit->arena, list, value);
}

static Actual take_reals(Reader *reader, const char *marker) {
    Actual actual = take(reader, marker, "its array");
    require(reader, is_real(actual.known.type),
            arena_format(reader->unit->arena, "'ad_%s' needs reals of kind 4 or 8", marker),
            "pass such an array after it");
    return actual;
}

static void read_shadows(Reader *reader, const char *marker, Actual primal, unsigned count,
                         Value length, Values *list) {
    for (unsigned i = 0; i < count; i++) {
        Actual shadow = take(reader, marker, "a shadow after its variable");
        require(reader,
                !primal.known.type || !shadow.known.type ||
                    (shadow.known.type == primal.known.type &&
                     (!shadow.known.derived || !primal.known.derived ||
                      shadow.known.derived == primal.known.derived)),
                "a shadow has another type than its variable",
                "declare both alike, or put 'ad_const' before an argument without one");
        require(reader, shadow.known.rank > 0 || primal.known.rank == 0 || length,
                "the shadow of an array is a scalar", "declare both alike");
        if (!is_mode(reader, "forward"))
            check_writable(reader, shadow, "a shadow of reverse mode");
        if (!reader->has_failed)
            check_room(reader, shadow, length ? length : count_in(reader, primal),
                       "a shadow is smaller than its variable");
        add_operand(reader, list, address_of(reader, shadow));
    }
}

static void read_wrt(Reader *reader) {
    Actual numbers = take_reals(reader, "wrt");
    add_option(reader, "wrt", type_word(numbers.known.type));
    add_operand(reader, &reader->option_operands, address_of(reader, numbers));
    unsigned first = reader->next;
    for (unsigned i = 0; i < reader->width; i++)
        take(reader, "wrt", "a shadow after its variable");
    Value count = take_number(reader, "wrt", "its count", false);
    unsigned end = reader->next;
    reader->next = first;
    read_shadows(reader, "wrt", numbers, reader->width, count, &reader->option_operands);
    reader->next = end;
    add_operand(reader, &reader->option_operands, count);
}

static void read_into(Reader *reader) {
    Actual matrix = take(reader, "into", "its array");
    bool is_sparse =
        matrix.known.derived && strstr(name_of(matrix.known.derived), "_QMadEXdtXad_sparse");
    require(reader,
            is_real(matrix.known.type) || (is_sparse && is_mode(reader, "jacobian hessian")),
            "'ad_into' needs reals, or for a matrix an ad_sparse", "pass such an array after it");
    check_writable(reader, matrix, "the array of 'ad_into'");
    add_option(reader, "into", is_sparse ? "=sparse" : type_word(matrix.known.type));
    add_operand(reader, &reader->option_operands, address_of(reader, matrix));
    reader->into = matrix;
}

static const struct {
    const char *marker, *modes;
    char operand;   /* 'i' an integer, 'r' a real number, 'a' an array of reals */
    unsigned count; /* 0 for the width */
} options[] = {
    {"primal", "reverse forward augment jacobian gradient hessian hessian_vector", 'a', 1},
    {"seed", "reverse adjoint", 'r', 0},
    {"tangent", "forward", 'a', 1},
    {"budget", "reverse augment adjoint gradient", 'i', 1},
    {"runtime_activity", "reverse forward augment adjoint", 0, 0},
    {"unchanged", "augment adjoint", 0, 0},
    {"keep", "adjoint", 0, 0},
    {"width", "reverse forward augment adjoint jacobian hessian", 0, 0},
    {"wrt", "reverse forward augment adjoint", 0, 0},
    {"into", "jacobian gradient hessian hessian_vector", 0, 0},
    {"batch", "jacobian", 'i', 1},
    {"strides", "jacobian", 'i', 3},
    {"forward", "jacobian", 0, 0},
    {"backward", "jacobian", 0, 0},
    {"along", "hessian_vector", 'a', 1},
    {"with_gradient", "hessian hessian_vector", 'a', 1},
};

static void read_width(Reader *reader) {
    int64_t width = 0;
    bool is_known = constant_integer(take_number(reader, "width", "its number", false), &width);
    require(reader, is_known && width >= 1 && width <= WIDEST && !reader->option_operands.count,
            "the width must be a constant from 1 to 64, before the other options",
            "write `ad_width, 4` right after the procedure");
    reader->width = reader->has_failed ? 1 : (unsigned)width;
    add_option(reader, "width", arena_format(reader->unit->arena, "=%u", reader->width));
}

static void read_result(Reader *reader, const char *marker) {
    Actual place = take(reader, marker, "its variable");
    Type type = reader->result_type;
    require(reader,
            is_void(type) ? false
            : is_float(type)
                ? place.known.type ==
                      (LLVMGetTypeKind(type) == LLVMFloatTypeKind ? TYPE_FLOAT : TYPE_DOUBLE)
                : (int)place.known.type ==
                      TYPE_INT8 + __builtin_ctz(LLVMGetIntTypeWidth(type) / 8U),
            arena_format(reader->unit->arena,
                         "'ad_%s' needs a function, and a variable of its result's type", marker),
            "differentiate a subroutine by the shadows of its arguments");
    check_writable(reader, place, "the variable of a result");
    if (*marker == 't')
        check_room(reader, place, constant_i64(reader->unit->context, reader->width),
                   "the array of 'ad_tangent' is shorter than the width");
    if (*marker == 'p' && is_mode(reader, "gradient hessian hessian_vector")) {
        reader->result = address_of(reader, place);
        return;
    }
    add_option(reader, marker, "");
    add_operand(reader, &reader->option_operands, address_of(reader, place));
}

static bool read_option(Reader *reader, const char *marker) {
    unsigned i = 0;
    while (i < COUNT_OF(options) && strcmp(options[i].marker, marker) != 0)
        i++;
    if (i == COUNT_OF(options))
        return false;
    reader->next++;
    require(
        reader, is_mode(reader, options[i].modes) && !reader->actuals.count,
        arena_format(reader->unit->arena,
                     "'ad_%s' is no option of this call, or follows an argument", marker),
        "put the options right after the procedure; docs/reference.md says which call takes which");
    Name name = name_from(marker);
    if (name_is_in(name, "width"))
        read_width(reader);
    else if (name_is_in(name, "wrt"))
        read_wrt(reader);
    else if (name_is_in(name, "into"))
        read_into(reader);
    else if (name_is_in(name, "primal tangent"))
        read_result(reader, marker);
    else {
        reader->has_layout |= name_is_in(name, "batch strides");
        add_option(reader, name_is_in(name, "with_gradient") ? "gradient" : marker, "");
        for (unsigned k = 0;
             options[i].operand && k < (options[i].count ? options[i].count : reader->width); k++)
            add_operand(reader, &reader->option_operands,
                        options[i].operand == 'a'
                            ? address_of(reader, take_reals(reader, marker))
                            : take_number(reader, marker, "its number", options[i].operand == 'r'));
    }
    return true;
}

static void add_group(Reader *reader, const char *word, const char *type, Actual actual,
                      Value address, bool has_shadow) {
    TypeCode code = actual.known.type;
    const char *shape = code == TYPE_FLOAT || code == TYPE_FLOAT_COMPLEX     ? ":0"
                        : code == TYPE_DOUBLE || code == TYPE_DOUBLE_COMPLEX ? ":1"
                        : code == TYPE_INT32                                 ? ":2"
                        : code == TYPE_INT64 && !actual.procedure            ? ":3"
                                                                             : "";
    reader->groups = arena_format(reader->unit->arena, "%s %s%s%s%s", reader->groups, word, type,
                                  shape, has_shadow && LLVMIsAGlobalVariable(address) ? "@" : "");
    add_operand(reader, &reader->group_operands, address);
    vec_push(reader->unit->arena, &reader->actuals, actual);
}

static void read_array(Reader *reader, const char *marker, bool is_reached) {
    Actual array = take_reals(reader, marker);
    Value count = take_number(reader, marker, "its number of elements", false),
          address = address_of(reader, array);
    check_room(reader, array, count, "an array has fewer elements than its count");
    if (strcmp(marker, "input") != 0) {
        check_writable(reader, array, "an output");
        require(reader,
                is_mode(reader, strcmp(marker, "inout") == 0 ? "jacobian solve" : "jacobian"),
                arena_format(reader->unit->arena, "this call takes no 'ad_%s'", marker),
                "use ad_jacobian for an array of outputs");
        reader->rows = count;
    }
    if (strcmp(marker, "output") != 0)
        reader->columns = count, reader->element = array.known.type;
    if (is_reached) {
        add_option(reader, arena_format(reader->unit->arena, "reached-%s", marker),
                   type_word(array.known.type));
        add_operand(reader, &reader->option_operands, address);
    } else {
        add_group(reader, marker, type_word(array.known.type), array, address, true);
    }
    add_operand(reader, is_reached ? &reader->option_operands : &reader->group_operands, count);
}

static void read_group(Reader *reader, const char *marker) {
    Name name = name_from(marker ? marker : "");
    Value stride =
        name_is_in(name, "dupv") ? take_number(reader, marker, "its stride", false) : NULL;
    Actual actual = take(reader, marker ? marker : "dup", "its variable");
    if (!marker)
        marker = is_mode(reader, "solve") && actual.known.type == TYPE_STRUCT ? "context"
                 : reader->fills_array || !may_be_active(&actual)             ? "const"
                                                                              : "dup";
    bool has_shadow = has_prefix(marker, "dup");
    require(reader,
            strcmp(marker, "const") == 0 ||
                (may_be_active(&actual) && !(has_shadow && reader->fills_array)),
            arena_format(reader->unit->arena, "argument %u cannot be under 'ad_%s'",
                         (unsigned)reader->actuals.count + 1, marker),
            reader->fills_array ? "write `ad_input, x, n`; other arguments need no marker"
                                : "only reals and derived types have derivatives");
    if (stride)
        add_operand(reader, &reader->group_operands, stride);
    add_group(reader, marker, "", actual, address_of(reader, actual), has_shadow);
    if (has_shadow)
        read_shadows(reader, marker, actual, stride ? 1 : reader->width, NULL,
                     &reader->group_operands);
    if (strcmp(marker, "scratch") == 0)
        add_operand(reader, &reader->group_operands,
                    take_number(reader, marker, "its size in bytes", false));
}

/* As in C, an array is no argument of fn's if enough others follow it. */
static bool is_at_reached_array(const Reader *reader) {
    Reader ahead = *reader;
    int groups = 0;
    for (; has_more(&ahead); ahead.next++) {
        const char *marker = next_marker(&ahead);
        groups += !marker                                                           ? 1
                  : name_is_in(name_from(marker), "const context forward backward") ? 0
                  : strcmp(marker, "strides") == 0                                  ? -3
                                                                                    : -1;
    }
    return !reader->actuals.count && reader->parameters >= 0 && groups > reader->parameters;
}

static void read_arguments(Reader *reader) {
    while (has_more(reader)) {
        const char *marker = next_marker(reader);
        if (marker && read_option(reader, marker))
            continue;
        bool is_array = marker && name_is_in(name_from(marker), "input output inout");
        require(reader, !is_array || reader->fills_array,
                "this call is given shadows, and takes no 'ad_input' or 'ad_output'",
                "write `ad_dup, x, dx`, or use ad_jacobian");
        bool is_reached = is_array && is_at_reached_array(reader);
        reader->next += marker != NULL;
        if (is_array)
            read_array(reader, marker, is_reached);
        else
            read_group(reader, marker);
    }
    if (!reader->fills_array)
        return;
    require(reader,
            reader->columns && (reader->rows || !is_mode(reader, "jacobian")) &&
                (reader->into.descriptor || is_mode(reader, "solve")),
            "this call lacks 'ad_into', its input or its output", "see docs/jacobians.md");
    if (reader->has_failed || is_mode(reader, "solve"))
        return;
    Builder builder = reader->unit->builder;
    Type word = LLVMInt64TypeInContext(reader->unit->context);
    Value columns = LLVMBuildIntCast2(builder, reader->columns, word, true, ""),
          one = LLVMConstInt(word, 1, false);
    Value rows = is_mode(reader, "jacobian")
                     ? LLVMBuildIntCast2(builder, reader->rows, word, true, "")
                 : is_mode(reader, "hessian") ? columns
                                              : one;
    if (!reader->has_layout)
        check_room(reader, reader->into, LLVMBuildMul(builder, rows, columns, ""),
                   "the array of 'ad_into' is too small");
    /* A matrix of Fortran's is J(output, input). */
    if (is_mode(reader, "jacobian") && is_real(reader->into.known.type) &&
        !strstr(reader->options, " strides")) {
        add_option(reader, "strides", "");
        Value strides[] = {LLVMBuildMul(builder, rows, columns, ""), one, rows};
        for (unsigned i = 0; i < COUNT_OF(strides); i++)
            add_operand(reader, &reader->option_operands, strides[i]);
    }
}

/* Requests. */

static void add_constant_groups(Reader *reader, Value host) {
    Values bounds = {0};
    if (host) {
        reader->groups = arena_format(reader->unit->arena, "%s context", reader->groups);
        add_operand(reader, &reader->group_operands, host);
    }
    vec_each (actual, &reader->actuals)
        add_bounds(reader->session, reader->unit->builder, actual, &bounds);
    vec_each (bound, &bounds) {
        reader->groups = arena_format(reader->unit->arena, "%s const", reader->groups);
        add_operand(reader, &reader->group_operands, *bound);
    }
}

/* Both wrappers take the count last, from which the residual's has the shape of its result. */
static void add_residual(Reader *reader) {
    Unit *unit = reader->unit;
    Actual result = {
        .known = {descriptor_type(unit->context, 1, false), 1, reader->element, NULL, NULL}};
    reader->groups = arena_format(unit->arena, "%s const", reader->groups);
    add_operand(reader, &reader->group_operands, reader->columns);
    add_option(reader, "residual", "");
    add_operand(reader, &reader->option_operands,
                define_wrapper(reader->session, reader->call, operand(reader->call, 1),
                               &reader->actuals, true, &result));
}

static Value build_request(Reader *reader, Value wrapper) {
    Unit *unit = reader->unit;
    Type pointer = pointer_type(unit->context);
    bool gives_tape = is_mode(reader, "augment");
    const char *words =
        arena_format(unit->arena, "%s%s%s", reader->mode, reader->options, reader->groups);
    Values operands = {
        (Value[]){wrapper, add_string(unit->module, words), add_string(unit->module, shapes)},
        FIXED_OPERANDS, FIXED_OPERANDS};
    if (is_mode(reader, "adjoint"))
        add_operand(reader, &operands, LLVMBuildLoad2(unit->builder, pointer, reader->tape, ""));
    vec_each (value, &reader->option_operands)
        add_operand(reader, &operands, *value);
    vec_each (value, &reader->group_operands)
        add_operand(reader, &operands, *value);
    Type type = LLVMFunctionType(gives_tape ? pointer : LLVMDoubleTypeInContext(unit->context),
                                 (Type[]){pointer, pointer, pointer}, FIXED_OPERANDS, true);
    return build_call(
        unit->builder,
        declare_function(unit->module, gives_tape ? "__ad_request_tape" : "__ad_request", type),
        operands.at, operands.count);
}

static void lower_entry_call(Session *session, Value call) {
    Unit *unit = session->unit;
    const char *name = name_of(callee_of(call)) + strlen("ad_");
    Reader reader = {session,       unit,
                     call,          arena_format(unit->arena, "%.*s", (int)strlen(name) - 1, name),
                     .next = 1,     .width = 1,
                     .options = "", .groups = ""};
    reader.mode = is_mode(&reader, "autodiff")  ? "reverse"
                  : is_mode(&reader, "reverse") ? "adjoint"
                  : is_mode(&reader, "fwddiff") ? "forward"
                                                : reader.mode;
    reader.fills_array = !is_mode(&reader, "reverse forward augment adjoint");
    reader.next += is_mode(&reader, "solve");
    Value host = NULL, other_host = NULL, procedure = procedure_of(operand(call, 0), &host);
    require(&reader,
            procedure && (!is_mode(&reader, "solve") ||
                          (procedure_of(operand(call, 1), &other_host) && !host && !other_host)),
            "the procedure is not known here, or is an internal one of a solve",
            "name a procedure of a module, which may call a dummy procedure that `ad_procedure` "
            "passes");
    if (reader.has_failed)
        return;
    reader.result_type = result_type(procedure);
    require(&reader,
            is_void(reader.result_type) || is_float(reader.result_type) ||
                is_integer(reader.result_type),
            "the function's result is neither real nor an integer",
            "call it from a subroutine that stores the result in an argument");
    reader.parameters = LLVMCountParams(procedure) || !LLVMIsDeclaration(procedure)
                            ? (int)LLVMCountParams(procedure) - (host != NULL)
                            : -1;
    position_before(unit->builder, call);
    if (is_mode(&reader, "augment adjoint")) {
        Actual tape = take(&reader, "augment", "its tape");
        require(&reader,
                tape.known.rank == 0 && tape.known.derived &&
                    strstr(name_of(tape.known.derived), "c_ptr"),
                "the tape must follow the procedure", "declare it `type(c_ptr)`");
        reader.tape = address_of(&reader, tape);
    }
    read_arguments(&reader);
    require(&reader,
            is_float(reader.result_type) || !is_mode(&reader, "gradient hessian hessian_vector"),
            "this call needs a real function", "use ad_jacobian for a subroutine");
    if (reader.has_failed)
        return;
    add_constant_groups(&reader, host);
    if (is_mode(&reader, "solve"))
        add_residual(&reader);
    Value result =
        build_request(&reader, define_wrapper(session, call, operand(call, 0), &reader.actuals,
                                              is_mode(&reader, "solve"), NULL));
    if (is_mode(&reader, "augment"))
        LLVMBuildStore(unit->builder, result, reader.tape);
    if (reader.result)
        LLVMBuildStore(unit->builder,
                       LLVMBuildFPCast(unit->builder, result, reader.result_type, ""),
                       reader.result);
}

/* It is the loop of the macro in <ad.h>. Returns the verdict, as a logical. */
static Value lower_check(Session *session, Value call) {
    enum { CHECK_WORDS = 16 };
    Unit *unit = session->unit;
    Builder builder = unit->builder;
    Reader reader = {session,   unit,       call,          "check",
                     .next = 1, .width = 1, .options = "", .groups = ""};
    Value host = NULL, procedure = procedure_of(operand(call, 0), &host);
    require(&reader, procedure && is_float(result_type(procedure)),
            "ad_check_gradient needs the name of a real function",
            "wrap the computation in a function of x");
    position_before(builder, call);
    Actual x = take_reals(&reader, "check_gradient");
    Values shadow = {0};
    read_shadows(&reader, "check_gradient", x, 1, NULL, &shadow);
    if (reader.has_failed)
        return LLVMConstNull(LLVMTypeOf(call));
    add_group(&reader, "const", "", x, address_of(&reader, x), false);
    add_constant_groups(&reader, host);
    Type real = LLVMDoubleTypeInContext(unit->context),
         word = LLVMInt64TypeInContext(unit->context);
    Value start[] = {
        add_string(unit->module,
                   arena_format(unit->arena, "%s: the gradient", spell_place(unit->arena, call))),
        reader.group_operands.at[0],
        shadow.at[0],
        count_in(&reader, x),
        constant_i64(unit->context, x.known.type == TYPE_FLOAT ? 4 : 8),
        constant_i64(unit->context, allocated_bytes(unit->module, result_type(procedure))),
        LLVMIsNull(operand(call, 3)) ? LLVMConstNull(real)
                                     : LLVMBuildLoad2(builder, real, operand(call, 3), "")};
    Value checker = runtime_call(&session->runtime, builder, "__ad_check_begin", start);
    Value found = build_entry_alloca(builder, LLVMArrayType2(word, CHECK_WORDS));
    Value wrapper = define_wrapper(session, call, operand(call, 0), &reader.actuals, false, NULL);
    Block loop = bridge_split_before(call), after = bridge_split_before(call);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(loop));
    LLVMPositionBuilderAtEnd(builder, loop);
    Value next = runtime_declare(&session->runtime, "__ad_check_next");
    Value value = LLVMBuildFPCast(
        builder,
        build_call(builder, wrapper, reader.group_operands.at, reader.group_operands.count),
        LLVMTypeOf(LLVMGetParam(next, 1)), "");
    Value goes_on = build_call(builder, next, (Value[]){checker, value, found}, 3);
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, goes_on, ""), loop, after);
    position_before(builder, call);
    return LLVMBuildLoad2(builder, LLVMTypeOf(call), found, "");
}

/* It would need an executable stack. */
static void erase_trampoline(Value procedure) {
    if (!calls_function(procedure, "llvm.adjust.trampoline") || LLVMGetFirstUse(procedure))
        return;
    Value room = operand(procedure, 0);
    LLVMInstructionEraseFromParent(procedure);
    each_use (use, room)
        if (calls_function(LLVMGetUser(use), "llvm.init.trampoline"))
            LLVMInstructionEraseFromParent(LLVMGetUser(use));
}

void lower_entry_calls(Session *session) {
    Unit *unit = session->unit;
    Values calls = {0};
    each_function (function, unit->module)
        each_instruction (call, function)
            if (callee_of(call) && is_entry_point(callee_of(call)))
                vec_push(unit->arena, &calls, call);
    vec_each (call, &calls) {
        Value result = NULL;
        if (calls_function(*call, "ad_check_gradient_"))
            result = lower_check(session, *call);
        else
            lower_entry_call(session, *call);
        Value procedure = operand(*call, 0);
        replace_instruction(*call, result);
        erase_trampoline(procedure);
    }
    /* Nothing of the module's is left to be linked. */
    for (Value global = LLVMGetFirstGlobal(unit->module); global;
         global = LLVMGetNextGlobal(global))
        if (has_prefix(name_of(global), marker_prefix)) {
            LLVMSetInitializer(global, LLVMConstNull(LLVMGlobalGetValueType(global)));
            LLVMSetLinkage(global, LLVMInternalLinkage);
        }
    Value marker = LLVMGetNamedFunction(unit->module, "ad_procedure_");
    while (marker && LLVMGetFirstUse(marker))
        replace_instruction(LLVMGetUser(LLVMGetFirstUse(marker)),
                            LLVMConstNull(result_type(marker)));
}
