/* The code that takes a request's place: it opens a tape, provides shadows, calls the derivative and
 * hands out the results.
 *
 * Between the halves of split mode, an `ad_tape` holds the function that finishes the job. So
 * `__ad_reverse` needs no analysis, and may be in another file. */
#include "plugin/generate/derivation.h"

#include "plugin/generate/contexts/mapped.h"
#include "plugin/generate/cuda/device.h"
#include "plugin/generate/cuda/shadows.h"
#include "plugin/prepare/copy.h"

typedef struct {
    Session *session;
    const Request *request;
    Builder builder;
    Context context;
    Derivation lanes; /* only its width, for lanes.c */
    Values bindings;  /* see wrt.c */
} Entry;

static Entry open_entry(Session *session, const Request *request) {
    Unit *unit = session->unit;
    position_before(unit->builder, request->call);
    return (Entry){session,
                   request,
                   unit->builder,
                   unit->context,
                   {.unit = unit, .arena = unit->arena, .width = request->width},
                   {0}};
}

static Value call_runtime(const Entry *entry, const char *name, Value *arguments) {
    return runtime_call(&entry->session->runtime, entry->builder, name, arguments);
}

static Value take_as(const Entry *entry, unsigned index, Type type) {
    Value value = operand(entry->request->call, index);
    if (is_float(type))
        return LLVMBuildFPCast(entry->builder, value, type, "");
    return is_integer(type) ? LLVMBuildIntCast2(entry->builder, value, type, true, "") : value;
}

static Value take_size(const Entry *entry, unsigned index) {
    return take_as(entry, index, LLVMInt64TypeInContext(entry->context));
}

static Value take_derivative(const Entry *entry, unsigned first, Type type) {
    Value lanes[WIDEST] = {0};
    for (unsigned lane = 0; lane < entry->request->width; lane++)
        lanes[lane] = first ? take_as(entry, first + lane, type) : LLVMConstReal(type, 1);
    return from_lanes(&entry->lanes, entry->builder, lanes);
}

static const Body *root_body(const Derivation *derivation) {
    return body_of(derivation, program_root(derivation->program)->function);
}

static Type parameter_type(const Request *request, unsigned index) {
    return LLVMTypeOf(LLVMGetParam(request->function, index));
}

static Value provide_scratch_shadow(Derivation *derivation, const Entry *entry, const Group *group,
                                    Value tape) {
    Value bytes = take_size(entry, group->bytes);
    Value shadow =
        cuda_scratch_shadow(derivation, tape, operand(entry->request->call, group->value), bytes);
    if (shadow)
        return shadow;
    shadow =
        allocate_on_tape(derivation, entry->builder, tape, constant_i64(entry->context, 1), bytes);
    build_clear(entry->builder, shadow, bytes);
    if (entry->request->mode == MODE_AUGMENT)
        call_runtime(entry, "__ad_split_add_scratch",
                     (Value[]){tape, shadow, bytes, LLVMConstNull(LLVMTypeOf(tape))});
    return shadow;
}

static Value given_shadow(const Entry *entry, const Group *group, unsigned lane) {
    if (group->kind != GROUP_STRIDED)
        return operand(entry->request->call, group->shadows + lane);
    Value offset = LLVMBuildMul(entry->builder, take_size(entry, group->bytes),
                                constant_i64(entry->context, lane), "");
    return build_offset(entry->builder, operand(entry->request->call, group->shadows), offset);
}

static Value take_shadow(Derivation *derivation, const Entry *entry, const Group *group,
                         bool is_mapped, unsigned lane, Value tape) {
    Builder builder = entry->builder;
    if (is_mapped)
        return find_direction(derivation, builder, tape,
                              operand(entry->request->call, group->value), lane);
    if (group->kind == GROUP_SCRATCH)
        return provide_scratch_shadow(derivation, entry, group, tape);
    return given_shadow(entry, group, lane);
}

static void pass_group(Derivation *derivation, const Entry *entry, unsigned index, Value *arguments,
                       Value tape) {
    const Request *request = entry->request;
    const Body *root = root_body(derivation);
    const Group *group = &request->groups[index];
    Type type = parameter_type(request, index);
    Value global = request->inputs[index].global;
    arguments[index] = take_as(entry, group->value, type);
    if (root->tangent_parameter[index] != ABSENT)
        arguments[root->tangent_parameter[index]] = take_derivative(entry, group->shadows, type);
    const Object *object =
        object_of(derivation->types, LLVMGetParam(root->routine->function, index));
    if (root->shadow_parameter[index] == ABSENT && (!global || object->is_mapped))
        return;
    Shadows shadows = root->shadow_parameter[index] == ABSENT
                          ? new_shadows(derivation)
                          : arguments + root->shadow_parameter[index];
    for (unsigned lane = 0; lane < request->width; lane++)
        shadows[lane] =
            take_shadow(derivation, entry, group, object && object->is_mapped, lane, tape);
    if (is_interleaved(derivation, LLVMGetParam(root->routine->function, index)))
        LLVMSetInitializer(operand(request->call, group->layout_flag),
                           constant_true(entry->context));
    if (global)
        bind_named_global(derivation, global, shadows);
}

/* Adds an adjoint to `&dx`, or returns it as the call's result. */
static Value deliver_adjoint(Entry *entry, unsigned index, Value adjoint, Value result) {
    Builder builder = entry->builder;
    const Group *group = &entry->request->groups[index];
    if (group->kind == GROUP_OUT)
        return LLVMBuildFPCast(builder, lane_of(&entry->lanes, builder, adjoint, 0),
                               LLVMTypeOf(result), "");
    for (unsigned lane = 0; lane < entry->request->width; lane++) {
        Value address = operand(entry->request->call, group->shadows + lane);
        if (!runs_on_host(builder_module(builder)) &&
            !LLVMIsAAllocaInst(base_of(origin_of(address)))) {
            build_device_addition(entry->session, builder, address,
                                  lane_of(&entry->lanes, builder, adjoint, lane));
            continue;
        }
        Value old = LLVMBuildLoad2(builder, parameter_type(entry->request, index), address, "");
        LLVMBuildStore(
            builder,
            LLVMBuildFAdd(builder, old, lane_of(&entry->lanes, builder, adjoint, lane), ""),
            address);
    }
    return result;
}

/* The adjoint of each parameter of the root, or null. */
static Value *unpack_adjoints(Derivation *derivation, Builder builder, Value adjoints) {
    Value root = program_root(derivation->program)->function;
    Value *each = arena_array(derivation->arena, Value, LLVMCountParams(root));
    for (unsigned i = 0, member = 0; adjoints && i < LLVMCountParams(root); i++)
        if (is_active(derivation->activity, LLVMGetParam(root, i)))
            each[i] = LLVMBuildExtractValue(builder, adjoints, member++, "");
    return each;
}

static Value member_of(Builder builder, Value results, int index) {
    return index == ABSENT ? NULL : LLVMBuildExtractValue(builder, results, (unsigned)index, "");
}

static Value deliver_tangent(Entry *entry, Value tangent, Value result) {
    Builder builder = entry->builder;
    Type type = result_type(entry->request->function);
    if (!is_float(type))
        return result;
    tangent = or_zero(&entry->lanes, tangent, type);
    for (unsigned lane = 0; entry->request->tangent && lane < entry->request->width; lane++) {
        Value index = constant_i64(entry->context, lane);
        LLVMBuildStore(builder, lane_of(&entry->lanes, builder, tangent, lane),
                       LLVMBuildGEP2(builder, type,
                                     operand(entry->request->call, entry->request->tangent), &index,
                                     1, ""));
    }
    return LLVMBuildFPCast(builder, lane_of(&entry->lanes, builder, tangent, 0), LLVMTypeOf(result),
                           "");
}

/* Both halves must agree on the function, the width, and on the type and the activity of each argument.
 * The last bit says whether there is an `ad_wrt`, which the second half need not repeat. */
static Value build_signature(const Entry *entry) {
    const Request *request = entry->request;
    const uint64_t prime = 1099511628211U;
    uint64_t hash =
        (request->width * prime ^ LLVMGetTypeKind(result_type(request->function))) * prime;
    /* Each half has a wrapper of its own, whose name ends in a serial number. */
    const char *name = name_of(request->function);
    for (const char *end = strrchr(name, '_'); has_prefix(name, "__ad_entry_") && --end > name;)
        hash = (hash ^ (unsigned char)*end) * prime;
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        hash = ((hash ^ request->inputs[i].world) * prime ^
                LLVMGetTypeKind(parameter_type(request, i))) *
               prime;
    return constant_i64(entry->context, (int64_t)(hash << 1 | (request->wrts.count > 0)));
}

/* The seed, and then a member for each parameter: how the halves pass numbers. */
static Type exchange_type(Entry *entry) {
    const Request *request = entry->request;
    Types members = {0};
    for (int i = -1; i < (int)LLVMCountParams(request->function); i++) {
        Type type = i < 0 ? result_type(request->function) : parameter_type(request, (unsigned)i);
        vec_push(entry->lanes.arena, &members,
                 is_float(type) ? derivative_type(&entry->lanes, type)
                                : LLVMInt8TypeInContext(entry->context));
    }
    return LLVMStructTypeInContext(entry->context, members.at, members.count, false);
}

static Value build_second_half(Derivation *derivation, Entry *entry, const Body *root) {
    Type pointer = pointer_type(entry->context), exchange = exchange_type(entry);
    Types parameters = {(Type[]){pointer, pointer}, 2, 2};
    Value function =
        function_like(root->function, LLVMVoidTypeInContext(entry->context), &parameters);
    Builder builder = LLVMCreateBuilderInContext(entry->context);
    open_block(builder, function);
    Value adjoints = NULL, numbers = LLVMGetParam(function, 1);
    if (root->reverse) {
        reset_global_shadows(derivation, builder, false);
        Value record = unpack_bindings(builder, &entry->bindings, LLVMGetParam(function, 0));
        enter_map(derivation, builder, &entry->bindings);
        if (derivation->adopts_pointers)
            call_map(derivation, builder, "__ad_pointers_retract", entry->bindings.at);
        Value arguments[] = {record,
                             LLVMBuildLoad2(builder, member_type(exchange, 0), numbers, "")};
        adjoints = build_call(builder, root->reverse, arguments, LLVMCountParams(root->reverse));
        if (derivation->adopts_pointers)
            call_map(derivation, builder, "__ad_pointers_publish",
                     (Value[]){entry->bindings.at[0], constant_i64(entry->context, false)});
        leave_map(derivation, builder, &entry->bindings);
    }
    Value *each = unpack_adjoints(derivation, builder, adjoints);
    for (unsigned i = 0; i + 1 < member_count(exchange); i++)
        LLVMBuildStore(builder, each[i] ? each[i] : LLVMConstNull(member_type(exchange, i + 1)),
                       LLVMBuildStructGEP2(builder, exchange, numbers, i + 1, ""));
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
    return function;
}

/* The shadows of pointers that the caller gives, to which the first half binds the tape. Those of
 * `ad_wrt` come last, since the second half need not repeat them. */
static Values given_shadows(const Entry *entry) {
    const Request *request = entry->request;
    Arena *arena = entry->lanes.arena;
    Values shadows = {0};
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++) {
        const Group *group = &request->groups[i];
        if (is_pointer(parameter_type(request, i)) &&
            (group->kind == GROUP_DUP || group->kind == GROUP_STRIDED))
            for (unsigned lane = 0; lane < request->width; lane++)
                vec_push(arena, &shadows, given_shadow(entry, group, lane));
    }
    vec_each (wrt, &request->wrts)
        for (unsigned lane = 0; lane < request->width; lane++)
            vec_push(arena, &shadows, operand(request->call, wrt->shadows + lane));
    return shadows;
}

static Value open_split_tape(const Entry *entry) {
    Values shadows = given_shadows(entry);
    Value tape = call_runtime(entry, "__ad_split_open",
                              (Value[]){constant_i64(entry->context, shadows.count)});
    for (unsigned i = 0; i < shadows.count; i++)
        call_runtime(entry, "__ad_split_note_shadow",
                     (Value[]){tape, constant_i64(entry->context, i), shadows.at[i]});
    return tape;
}

static Value open_tape(const Entry *entry) {
    if (entry->request->mode == MODE_AUGMENT)
        return open_split_tape(entry);
    Value tape = build_tape_alloca(entry->builder);
    call_runtime(entry, "__ad_tape_open", &tape);
    return tape;
}

static Value call_root(Derivation *derivation, const Entry *entry, const Body *root, Value tape) {
    const Request *request = entry->request;
    unsigned count = LLVMCountParams(request->function), all = LLVMCountParams(root->function);
    Value *arguments = zero_arguments(derivation, root->function);
    arguments[count] = tape;
    for (unsigned i = 0; i < count; i++)
        pass_group(derivation, entry, i, arguments, tape);
    if (request->budget)
        call_runtime(entry, "__ad_budget_set", (Value[]){tape, take_size(entry, request->budget)});
    if (root->is_combined && is_active(derivation->activity, root->routine->function))
        arguments[all - 1] = take_derivative(entry, request->seeds, result_type(request->function));
    reset_global_shadows(derivation, entry->builder, true);
    /* Its frame then lies below the entry call's, which tells its variables from the caller's. */
    if (request->undo)
        add_attribute(root->function, LLVMAttributeFunctionIndex, "noinline");
    enter_device_derivative(derivation, tape);
    Value results = build_call(entry->builder, root->function, arguments, all);
    leave_device_derivative(derivation);
    if (request->primal)
        LLVMBuildStore(entry->builder, member_of(entry->builder, results, root->result.primal),
                       operand(request->call, request->primal));
    return results;
}

Value build_entry(Derivation *derivation) {
    Entry entry = open_entry(derivation->session, derivation->request);
    const Request *request = derivation->request;
    const Body *root = root_body(derivation);
    Value tape = open_tape(&entry);
    if (request->undo)
        call_runtime(&entry, "__ad_undo_open",
                     (Value[]){tape, operand(request->call, request->undo)});
    entry.bindings = open_map(derivation, tape);
    if (request->mode != MODE_AUGMENT)
        enter_map(derivation, entry.builder, &entry.bindings);
    Value results = call_root(derivation, &entry, root, tape);
    if (derivation->adopts_pointers)
        call_runtime(&entry, "__ad_pointers_publish",
                     (Value[]){tape, constant_true(entry.context)});
    if (request->mode == MODE_AUGMENT) {
        Value record = member_of(entry.builder, results, root->result.record);
        record = pack_bindings(derivation, &entry.bindings,
                               record ? record : LLVMConstNull(LLVMTypeOf(tape)));
        call_runtime(&entry, "__ad_split_pause",
                     (Value[]){tape, build_second_half(derivation, &entry, root), record,
                               build_signature(&entry)});
        return tape;
    }
    leave_map(derivation, entry.builder, &entry.bindings);
    if (request->undo)
        call_runtime(&entry, "__ad_undo_close", &tape);
    call_runtime(&entry, "__ad_tape_release", &tape);
    Value result = LLVMConstNull(LLVMTypeOf(request->call));
    if (request->mode == MODE_FORWARD)
        return deliver_tangent(&entry, member_of(entry.builder, results, root->result.tangent),
                               result);
    Value *adjoints = unpack_adjoints(derivation, entry.builder,
                                      member_of(entry.builder, results, root->result.adjoints));
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (adjoints[i])
            result = deliver_adjoint(&entry, i, adjoints[i], result);
    return result;
}

static Value build_message(const Entry *entry, const char *cause, const char *way_out) {
    Problem problem = {entry->request->call, cause, way_out};
    return LLVMBuildGlobalString(
        entry->builder, describe_problem(entry->session->unit, problem, NULL), "ad.message");
}

static void check_first_half(const Entry *entry, Value tape) {
    Value message = build_message(
        entry, "this tape is null, or was made with other arguments",
        "give __ad_reverse the tape of an __ad_augment with the same function, width and markers");
    call_runtime(entry, "__ad_split_check", (Value[]){tape, build_signature(entry), message});
    Values shadows = given_shadows(entry);
    if (shadows.count)
        message = build_message(entry, "this tape was made with other shadows",
                                "give both halves the same shadows, and copy the gradient after");
    for (unsigned i = 0; i < shadows.count; i++)
        call_runtime(entry, "__ad_split_check_shadow",
                     (Value[]){tape, constant_i64(entry->context, i), shadows.at[i], message});
}

Value build_second_half_entry(Session *session, const Request *request) {
    Entry entry = open_entry(session, request);
    Builder builder = entry.builder;
    Type exchange = exchange_type(&entry), type = result_type(request->function);
    Value numbers = build_entry_alloca(builder, exchange),
          tape = operand(request->call, request->tape);
    if (is_float(type))
        LLVMBuildStore(builder, take_derivative(&entry, request->seeds, type), numbers);
    check_first_half(&entry, tape);
    call_runtime(&entry, "__ad_split_resume", (Value[]){tape, numbers});
    if (!request->keep)
        call_runtime(&entry, "__ad_discard", &tape);
    Value result = LLVMConstNull(LLVMTypeOf(request->call));
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (request->inputs[i].is_active) {
            Value address = LLVMBuildStructGEP2(builder, exchange, numbers, i + 1, "");
            result = deliver_adjoint(
                &entry, i, LLVMBuildLoad2(builder, member_type(exchange, i + 1), address, ""),
                result);
        }
    return result;
}
