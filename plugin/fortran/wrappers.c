/* A request's function takes plain pointers and integers. Its wrapper makes a descriptor of each array, and calls fn.
 *
 * Only fn's body tells whether it takes an argument by its address, by a descriptor or by value, and that body may come
 * at link time. Until then the call is a placeholder, with fn and then each address and descriptor. */
#include "plugin/fortran/fortran.h"

#include "plugin/prepare/copy.h"

static const char placeholder[] = "__ad_fortran_call";

Value procedure_of(Value pointer, Value *host) {
    *host = NULL;
    if (calls_function(pointer, "llvm.adjust.trampoline"))
        each_use (use, operand(pointer, 0))
            if (calls_function(LLVMGetUser(use), "llvm.init.trampoline")) {
                *host = operand(LLVMGetUser(use), 2);
                return LLVMIsAFunction(operand(LLVMGetUser(use), 1));
            }
    return LLVMIsAFunction(pointer);
}

/* Zero if the type does not tell. */
static int64_t bytes_of_code(TypeCode type) {
    return type == TYPE_FLOAT || type == TYPE_INT32                                  ? 4
           : type == TYPE_DOUBLE || type == TYPE_INT64 || type == TYPE_FLOAT_COMPLEX ? 8
           : type == TYPE_DOUBLE_COMPLEX                                             ? 16
                                                                                     : 0;
}

/* Whether its length and its dynamic type are passed along. */
static bool has_own_type(const Actual *actual) {
    Described known = actual->known;
    return !actual->procedure && (known.type == TYPE_STRUCT ? !known.built || !known.derived
                                                            : !bytes_of_code(known.type));
}

/* An allocatable or a pointer keeps its lower bounds, which flang has made 1 for the entry call. */
static Value origin_of_bounds(const Actual *actual) {
    Value base =
        actual->known.built ? member_in(actual->known.built, (unsigned[]){MEMBER_BASE}, 1) : NULL;
    Value origin = base ? descriptor_behind(base) : NULL;
    return origin && LLVMIsAAllocaInst(origin) &&
                   describe_descriptor(origin).rank == actual->known.rank
               ? origin
               : actual->descriptor;
}

void add_bounds(Session *session, Builder builder, const Actual *actual, Values *operands) {
    Arena *arena = session->unit->arena;
    Context context = session->unit->context;
    for (int i = 0; i < actual->known.rank; i++)
        for (int is_extent = 0; is_extent < 2; is_extent++) {
            Value arguments[] = {is_extent ? actual->descriptor : origin_of_bounds(actual),
                                 constant_i64(context, i), constant_i64(context, is_extent)};
            vec_push(arena, operands, call_model(session, builder, "bound", NULL, arguments, 3));
        }
    if (!has_own_type(actual))
        return;
    Value bytes = build_offset(builder, actual->descriptor,
                               constant_i64(context, offsetof(Descriptor, element_bytes)));
    vec_push(arena, operands, LLVMBuildLoad2(builder, LLVMInt64TypeInContext(context), bytes, ""));
    vec_push(arena, operands,
             call_model(session, builder, "type_of", NULL, &actual->descriptor, 1));
}

/* `next` is the first parameter with its bounds. */
static Value build_descriptor(Session *session, Builder builder, const Actual *actual, Value base,
                              Value **next) {
    Context context = session->unit->context;
    Described known = actual->known;
    Value own = build_entry_alloca(builder, known.layout), *bounds = *next;
    Value bytes = known.built ? member_in(known.built, (unsigned[]){MEMBER_BYTES}, 1) : NULL;
    bytes = LLVMIsAConstant(bytes) ? bytes : constant_i64(context, bytes_of_code(known.type));
    Value derived = known.derived ? known.derived : LLVMConstNull(LLVMTypeOf(base));
    *next += 2 * (ptrdiff_t)known.rank;
    if (has_own_type(actual))
        bytes = *(*next)++, derived = *(*next)++;
    Value arguments[] = {own,
                         constant_i64(context, known.rank),
                         constant_i64(context, known.type ? known.type : TYPE_STRUCT),
                         bytes,
                         constant_i64(context, 0),
                         derived,
                         constant_i64(context, has_addendum(known.layout))};
    call_model(session, builder, "establish", NULL, arguments, COUNT_OF(arguments));
    LLVMBuildStore(builder, base, own);
    for (int i = 0; i < known.rank; i++, bounds += 2)
        call_model(session, builder, "set_dimension", NULL,
                   (Value[]){own, constant_i64(context, i), bounds[0], bounds[1]}, 4);
    return own;
}

Value define_wrapper(Session *session, Value call, Value fn, const Actuals *actuals,
                     bool takes_count, const Actual *first) {
    Unit *unit = session->unit;
    Type pointer = pointer_type(unit->context), word = LLVMInt64TypeInContext(unit->context);
    Value host = NULL, procedure = procedure_of(fn, &host);
    Types types = {0};
    for (unsigned i = 0; i < (first != NULL) + actuals->count + (host != NULL); i++)
        vec_push(unit->arena, &types, pointer);
    vec_each (actual, actuals)
        for (int i = 0; i < 2 * (actual->known.rank + has_own_type(actual)); i++)
            vec_push(unit->arena, &types, i == 2 * actual->known.rank + 1 ? pointer : word);
    if (takes_count)
        vec_push(unit->arena, &types, word);
    Type result = is_float(result_type(procedure)) || is_integer(result_type(procedure))
                      ? result_type(procedure)
                      : LLVMVoidTypeInContext(unit->context);
    Value wrapper = function_at(function_of(call), result, &types);
    const char *name = arena_format(unit->arena, "__ad_entry_%s_%u", name_of(procedure),
                                    LLVMGetDebugLocLine(call));
    LLVMSetValueName2(wrapper, name, strlen(name));
    Builder builder = LLVMCreateBuilderInContext(unit->context);
    open_at(builder, wrapper, call);
    Value *parameters = arena_array(unit->arena, Value, types.count + 1);
    LLVMGetParams(wrapper, parameters);
    parameters += first != NULL;
    Value *next = parameters + actuals->count + (host != NULL), null = LLVMConstNull(pointer);
    Values arguments = {(Value[]){procedure, host ? parameters[actuals->count] : null}, 2, 2};
    Value *shape =
        (Value[]){constant_i64(unit->context, 1), takes_count ? LLVMGetLastParam(wrapper) : NULL};
    for (int i = -(first != NULL); i < (int)actuals->count; i++) {
        const Actual *actual = i < 0 ? first : &actuals->at[i];
        vec_push(unit->arena, &arguments, parameters[i]);
        vec_push(unit->arena, &arguments,
                 actual->procedure ? null
                                   : build_descriptor(session, builder, actual, parameters[i],
                                                      i < 0 ? &shape : &next));
        vec_push(unit->arena, &arguments, constant_i64(unit->context, actual->known.type));
    }
    Type type = LLVMFunctionType(result, NULL, 0, true);
    Value value = LLVMBuildCall2(builder, type, declare_function(unit->module, placeholder, type),
                                 arguments.at, arguments.count, "");
    LLVMBuildRet(builder, is_void(result) ? NULL : value);
    LLVMDisposeBuilder(builder);
    return wrapper;
}

/* The placeholder's operands. */
enum { PROCEDURE, HOST, FIRST_ACTUAL };
enum { ADDRESS, DESCRIPTOR, CODE, EACH_ACTUAL };

static TypeCode code_at(Value call, unsigned first) {
    return (TypeCode)LLVMConstIntGetZExtValue(operand(call, first + CODE));
}

static const char *mismatch_of(Value call, unsigned first, Value parameter, Type layout) {
    TypeCode code = code_at(call, first);
    Type used = is_pointer(LLVMTypeOf(parameter)) ? (layout ? NULL : float_taken_by(parameter))
                                                  : LLVMTypeOf(parameter);
    bool is_single = code == TYPE_FLOAT || code == TYPE_FLOAT_COMPLEX,
         is_double = code == TYPE_DOUBLE || code == TYPE_DOUBLE_COMPLEX;
    if (used && is_float(used) && code && code != TYPE_STRUCT &&
        !(LLVMGetTypeKind(used) == LLVMFloatTypeKind
              ? is_single
              : LLVMGetTypeKind(used) != LLVMDoubleTypeKind || is_double))
        return "type";
    Value own = LLVMIsAAllocaInst(operand(call, first + DESCRIPTOR));
    return own && layout && is_descriptor_type(layout) && rank_in(layout) < MOST_RANK &&
                   rank_in(layout) != rank_in(LLVMGetAllocatedType(own))
               ? "rank"
               : NULL;
}

/* An allocatable argument is the caller's, and so must stay where it is. */
static void check_stays(Session *session, Builder builder, Value call, unsigned first) {
    Value address = operand(call, first + ADDRESS);
    Value now = LLVMBuildLoad2(builder, LLVMTypeOf(address), operand(call, first + DESCRIPTOR), "");
    Problem problem = {
        call, "the procedure has allocated or freed an argument of the entry call",
        "allocate it and its shadow before the call, or make it a component of a type"};
    stop_if(session, builder, LLVMBuildICmp(builder, LLVMIntNE, now, address, ""), problem);
}

/* The address of a text is first paired with its length. */
static bool is_tested(Value value) {
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        bool is_address = LLVMIsAPtrToIntInst(user) || LLVMIsAInsertValueInst(user) ||
                          (LLVMIsAExtractValueInst(user) && is_pointer(LLVMTypeOf(user)));
        if (LLVMIsAICmpInst(user) ? LLVMIsNull(operand(user, 1)) : is_address && is_tested(user))
            return true;
    }
    return false;
}

/* IR tells that only by a test of the address, here or in all the procedures that it is passed on to. */
static bool is_optional(const Session *session, Value parameter, Set *seen) {
    if (!is_pointer(LLVMTypeOf(parameter)))
        return false;
    if (is_tested(parameter) || !set_add(session->unit->arena, seen, parameter))
        return true;
    each_use (use, parameter) {
        Value user = LLVMGetUser(use),
              body = callee_of(user) ? body_of_procedure(session, callee_of(user)) : NULL;
        if (!body || LLVMIsDeclaration(body) || LLVMCountParams(body) != operand_count(user))
            return false;
        for (unsigned i = 0; i < operand_count(user); i++)
            if (operand(user, i) == parameter && !is_optional(session, LLVMGetParam(body, i), seen))
                return false;
    }
    return LLVMGetFirstUse(parameter);
}

/* Returns what is wrong, or null. */
static const char *build_plain_call(Session *session, Value call, Value *result) {
    Unit *unit = session->unit;
    Builder builder = unit->builder;
    Value procedure = operand(call, PROCEDURE), body = body_of_procedure(session, procedure);
    unsigned count = (operand_count(call) - FIRST_ACTUAL) / EACH_ACTUAL;
    if (!LLVMIsAFunction(body) || LLVMIsDeclaration(body))
        return "the procedure has no body here";
    unsigned taken = host_index(body), all = LLVMCountParams(body);
    bool has_host = taken < all;
    Values arguments = {0}, lengths = {0};
    VEC(unsigned) described = {0};
    position_before(builder, call);
    for (unsigned i = 0, first = FIRST_ACTUAL; i < count && i < taken; i++, first += EACH_ACTUAL) {
        Value parameter = LLVMGetParam(body, i), address = operand(call, first + ADDRESS),
              own = operand(call, first + DESCRIPTOR);
        Type type = LLVMTypeOf(parameter), layout = is_pointer(type) && !LLVMIsNull(own)
                                                        ? descriptor_taken_by(session, parameter)
                                                        : NULL;
        const char *mismatch = mismatch_of(call, first, parameter, layout);
        if (mismatch)
            return arena_format(unit->arena, "argument %u has another %s than the procedure takes",
                                i + 1, mismatch);
        vec_push(unit->arena, &arguments,
                 layout             ? own
                 : is_pointer(type) ? address
                                    : LLVMBuildLoad2(builder, type, address, ""));
        if (layout)
            vec_push(unit->arena, &described, first);
        else if (code_at(call, first) == TYPE_CHAR)
            vec_push(unit->arena, &lengths,
                     LLVMBuildLoad2(builder, LLVMInt64TypeInContext(unit->context),
                                    build_offset(builder, own,
                                                 constant_i64(unit->context,
                                                              offsetof(Descriptor, element_bytes))),
                                    ""));
    }
    while (arguments.count < taken &&
           is_optional(session, LLVMGetParam(body, arguments.count), &(Set){0}))
        vec_push(unit->arena, &arguments, LLVMConstNull(pointer_type(unit->context)));
    bool leaves_out = arguments.count > count;
    if (has_host)
        vec_push(unit->arena, &arguments, operand(call, HOST));
    for (unsigned i = 0; i < lengths.count && arguments.count < all; i++)
        vec_push(unit->arena, &arguments, lengths.at[i]);
    /* The lengths of absent texts. */
    while (leaves_out && arguments.count < all &&
           is_integer(LLVMTypeOf(LLVMGetParam(body, arguments.count))))
        vec_push(unit->arena, &arguments,
                 LLVMConstNull(LLVMTypeOf(LLVMGetParam(body, arguments.count))));
    if (count > taken || arguments.count < all)
        return arena_format(unit->arena, "the procedure takes %u arguments, and is given %u",
                            has_host ? taken : taken - (unsigned)lengths.count, count);
    *result = build_call(builder, procedure, arguments.at, arguments.count);
    if (has_host)
        add_attribute(*result, taken + 1, "nest");
    vec_each (first, &described)
        check_stays(session, builder, call, *first);
    return is_void(LLVMTypeOf(call)) || LLVMTypeOf(call) == LLVMTypeOf(*result)
               ? NULL
               : "the procedure's result has another type than is declared here";
}

void finish_wrappers(Session *session) {
    Unit *unit = session->unit;
    Value function = LLVMGetNamedFunction(unit->module, placeholder);
    while (function && LLVMGetFirstUse(function)) {
        Value call = LLVMGetUser(LLVMGetFirstUse(function)), result = NULL;
        const char *mistake = build_plain_call(session, call, &result);
        if (mistake)
            report_problem(
                unit,
                (Problem){
                    call, mistake,
                    strstr(mistake, "no body")
                        ? "compile both files with the plugin and -flto"
                        : "give one argument for each of the procedure's, as in a plain call"},
                NULL);
        result = result && !mistake          ? result
                 : is_void(LLVMTypeOf(call)) ? NULL
                                             : LLVMConstNull(LLVMTypeOf(call));
        replace_instruction(call, is_void(LLVMTypeOf(call)) ? NULL : result);
    }
}
