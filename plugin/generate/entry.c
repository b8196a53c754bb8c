/* The code that takes a request's place: it opens a tape, provides shadows, calls the derivative and
 * hands out the results.
 *
 * Between the halves of split mode, an `ad_tape` holds the function that finishes the job. So
 * `__ad_reverse` needs no analysis, and may be in another file. */
#include "plugin/generate/entry.h"
#include "plugin/generate/mapped.h"
#include "plugin/session/callees.h"

static Value take_as(Derivation *derivation, unsigned index, Type type) {
    Value value = operand(derivation->request->call, index);
    if (is_float(type))
        return LLVMBuildFPCast(derivation->builder, value, type, "");
    return is_integer(type) ? LLVMBuildIntCast2(derivation->builder, value, type, true, "") : value;
}

static Value take_size(Derivation *derivation, unsigned index) {
    return take_as(derivation, index, LLVMInt64TypeInContext(derivation->unit->context));
}

static Value take_derivative(Derivation *derivation, unsigned first, Type type) {
    Value lanes[WIDEST] = {0};
    for (unsigned lane = 0; lane < derivation->width; lane++)
        lanes[lane] = first ? take_as(derivation, first + lane, type) : LLVMConstReal(type, 1);
    return to_derivative(derivation, derivation->builder,
                         bundle(derivation, derivation->builder, lanes));
}

static Type parameter_type(const Request *request, unsigned index) {
    return LLVMTypeOf(LLVMGetParam(request->function, index));
}

static Value provide_scratch_shadow(Derivation *derivation, const Group *group,
                                    const Object *object, Value tape) {
    Builder builder = derivation->builder;
    Value bytes = take_size(derivation, group->bytes);
    Value shadow = shadow_by_feature(derivation, builder, tape, object,
                                     operand(derivation->request->call, group->value), bytes);
    if (shadow)
        return shadow;
    shadow = in_each_lane(
        derivation, allocate_on_tape(derivation, builder, tape, build_i64(derivation, 1), bytes));
    build_clear(builder, shadow, bytes);
    if (derivation->request->mode == MODE_AUGMENT)
        build_runtime_call(derivation, "__ad_split_add_scratch",
                           (Value[]){tape, shadow, bytes, LLVMConstNull(LLVMTypeOf(tape))});
    return shadow;
}

Value bundle_operands(Derivation *derivation, unsigned first) {
    Value lanes[WIDEST] = {0};
    for (unsigned lane = 0; lane < derivation->width; lane++)
        lanes[lane] = operand(derivation->request->call, first + lane);
    return bundle(derivation, derivation->builder, lanes);
}

static Value given_shadow(Derivation *derivation, const Group *group) {
    Builder builder = derivation->builder;
    if (group->kind != GROUP_STRIDED)
        return bundle_operands(derivation, group->shadows);
    Value offset = LLVMBuildMul(builder, take_size(derivation, group->bytes),
                                lane_index(derivation, builder), "");
    return build_offset(builder, operand(derivation->request->call, group->shadows), offset);
}

static void pass_group(Derivation *derivation, unsigned index, Value *arguments, Value tape) {
    const Request *request = derivation->request;
    const Body *root = derivation->bodies.at[0];
    const Group *group = &request->groups[index];
    Type type = parameter_type(request, index);
    Value global = request->inputs[index].global,
          parameter = LLVMGetParam(root->routine->function, index);
    arguments[index] = take_as(derivation, group->value, type);
    if (root->tangent_parameter[index] != ABSENT)
        arguments[root->tangent_parameter[index]] =
            take_derivative(derivation, group->shadows, type);
    const Object *object = object_of(derivation->types, parameter);
    if (root->shadow_parameter[index] == ABSENT && (!global || object->is_mapped))
        return;
    Value shadow = object && object->is_mapped ? find_in_map(derivation, derivation->builder, tape,
                                                             operand(request->call, group->value))
                   : group->kind == GROUP_SCRATCH
                       ? provide_scratch_shadow(derivation, group, object, tape)
                       : given_shadow(derivation, group);
    if (root->shadow_parameter[index] != ABSENT)
        pick_lanes(derivation, derivation->builder, shadow,
                   arguments + root->shadow_parameter[index]);
    if (is_interleaved(derivation, parameter))
        LLVMSetInitializer(operand(request->call, group->layout_flag),
                           constant_true(derivation->unit->context));
    if (global)
        bind_named_global(derivation, global, shadow);
}

static Value in_direction(const Derivation *derivation, Value derivative, unsigned lane) {
    return derivation->width == 1 ? derivative : build_lane(derivation->builder, derivative, lane);
}

/* Adds an adjoint to `&dx`, or returns it as the call's result. Two directions may have one address. */
static Value deliver_adjoint(Derivation *derivation, unsigned index, Value adjoint, Value result) {
    Builder builder = derivation->builder;
    const Group *group = &derivation->request->groups[index];
    if (group->kind == GROUP_OUT)
        return LLVMBuildFPCast(builder, in_direction(derivation, adjoint, 0), LLVMTypeOf(result),
                               "");
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        Value address = operand(derivation->request->call, group->shadows + lane);
        Value term = in_direction(derivation, adjoint, lane);
        if (derivation->unit->target->is_gpu && !LLVMIsAAllocaInst(base_of(origin_of(address))))
            build_atomic_addition(derivation->session, builder, address, term);
        else
            LLVMBuildStore(builder,
                           LLVMBuildFAdd(builder,
                                         LLVMBuildLoad2(builder, LLVMTypeOf(term), address, ""),
                                         term, ""),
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

static Value deliver_tangent(Derivation *derivation, Value tangent, Value result) {
    Builder builder = derivation->builder;
    Type type = result_type(derivation->request->function);
    if (!is_float(type))
        return result;
    tangent = or_zero(derivation, tangent, type);
    if (derivation->request->tangent) {
        Value address = LLVMBuildGEP2(
            builder, type, operand(derivation->request->call, derivation->request->tangent),
            (Value[]){lane_index(derivation, builder)}, 1, "");
        LLVMBuildStore(builder, to_lanes(derivation, builder, tangent), address);
    }
    return LLVMBuildFPCast(builder, in_direction(derivation, tangent, 0), LLVMTypeOf(result), "");
}

/* Both halves must agree on the function, the width, and on the type and the activity of each argument.
 * The last bit says whether there is an `ad_wrt`, which the second half need not repeat. */
static Value build_signature(Derivation *derivation) {
    const Request *request = derivation->request;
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
    return build_i64(derivation, (int64_t)(hash << 1 | (request->wrts.count > 0)));
}

/* The seed, and then a member for each parameter: how the halves pass numbers. */
static Type exchange_type(Derivation *derivation) {
    const Request *request = derivation->request;
    Types members = {0};
    for (int i = -1; i < (int)LLVMCountParams(request->function); i++) {
        Type type = i < 0 ? result_type(request->function) : parameter_type(request, (unsigned)i);
        vec_push(derivation->arena, &members,
                 is_float(type) ? derivative_type(derivation, type)
                                : LLVMInt8TypeInContext(derivation->unit->context));
    }
    return LLVMStructTypeInContext(derivation->unit->context, members.at, members.count, false);
}

static void enter(Derivation *derivation, Builder builder, Part part) {
    each_hook (hook, derivation->session, enter)
        hook(derivation, builder, part);
}

static void leave(Derivation *derivation, Builder builder, Part part) {
    Value tape = derivation->kept.at[0];
    each_hook (hook, derivation->session, leave)
        hook(derivation, builder, part);
    if (derivation->untyped.adopts_pointers)
        call_runtime(derivation, builder, "__ad_pointers_publish",
                     (Value[]){tape, build_i64(derivation, part != PART_SECOND)});
    if (!uses_map(derivation->activity) || part == PART_FIRST)
        return;
    if (derivation->untyped.marks_kinds)
        call_runtime(derivation, builder, "__ad_marks_check_pieces", &tape);
    /* A tape that is kept may serve again. */
    call_runtime(derivation, builder, part == PART_SECOND ? "__ad_run_wipe_map" : "__ad_map_leave",
                 &tape);
}

static Value kept_word(const Derivation *derivation, Builder builder, Value packed,
                       unsigned index) {
    return build_offset(builder, packed, build_i64(derivation, 8 * (int64_t)index));
}

/* Only a call with a map keeps more than its record between the halves. */
static Value pack_record(Derivation *derivation, Value record) {
    Builder builder = derivation->builder;
    Values *kept = &derivation->kept;
    if (!uses_map(derivation->activity))
        return record;
    vec_push(derivation->arena, kept, record);
    Value packed = allocate_on_tape(derivation, builder, kept->at[0],
                                    build_i64(derivation, kept->count), build_i64(derivation, 8));
    for (unsigned i = 0; i < kept->count; i++)
        LLVMBuildStore(builder, kept->at[i], kept_word(derivation, builder, packed, i));
    return packed;
}

static Value unpack_record(Derivation *derivation, Builder builder, Value packed) {
    Values *kept = &derivation->kept;
    if (!uses_map(derivation->activity))
        return packed;
    for (unsigned i = 0; i < kept->count; i++)
        kept->at[i] = LLVMBuildLoad2(builder, LLVMTypeOf(kept->at[i]),
                                     kept_word(derivation, builder, packed, i), "");
    return vec_last(kept);
}

static Value build_second_half(Derivation *derivation, const Body *root) {
    Type pointer = pointer_type(derivation->unit->context), exchange = exchange_type(derivation);
    Types parameters = {(Type[]){pointer, pointer}, 2, 2};
    Value function = function_like(root->function, LLVMVoidTypeInContext(derivation->unit->context),
                                   &parameters);
    Builder builder = LLVMCreateBuilderInContext(derivation->unit->context);
    open_block(builder, function);
    Value adjoints = NULL, numbers = LLVMGetParam(function, 1);
    if (root->reverse) {
        reset_global_shadows(derivation, builder, false);
        Value record = unpack_record(derivation, builder, LLVMGetParam(function, 0));
        enter(derivation, builder, PART_SECOND);
        if (derivation->untyped.adopts_pointers)
            call_runtime(derivation, builder, "__ad_pointers_retract", derivation->kept.at);
        Value arguments[] = {record,
                             LLVMBuildLoad2(builder, member_type(exchange, 0), numbers, "")};
        adjoints = build_call(builder, root->reverse, arguments, LLVMCountParams(root->reverse));
        leave(derivation, builder, PART_SECOND);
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
static Values given_shadows(Derivation *derivation) {
    const Request *request = derivation->request;
    Values shadows = {0};
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++) {
        const Group *group = &request->groups[i];
        if (is_pointer(parameter_type(request, i)) &&
            (group->kind == GROUP_DUP || group->kind == GROUP_STRIDED))
            push_lanes(derivation, derivation->builder, given_shadow(derivation, group), &shadows);
    }
    vec_each (wrt, &request->wrts)
        push_lanes(derivation, derivation->builder, bundle_operands(derivation, wrt->shadows),
                   &shadows);
    return shadows;
}

static Value open_split_tape(Derivation *derivation) {
    Values shadows = given_shadows(derivation);
    Value tape = build_runtime_call(derivation, "__ad_split_open",
                                    (Value[]){build_i64(derivation, shadows.count)});
    for (unsigned i = 0; i < shadows.count; i++)
        build_runtime_call(derivation, "__ad_split_note_shadow",
                           (Value[]){tape, build_i64(derivation, i), shadows.at[i]});
    return tape;
}

/* A tape starts on the stack, so that a small one never meets the heap. A budget counts all of its own. */
static Value open_tape(Derivation *derivation) {
    enum { STACK_WORDS = 256 };
    if (derivation->request->mode == MODE_AUGMENT)
        return open_split_tape(derivation);
    Value tape = build_tape_alloca(derivation->builder);
    build_runtime_call(derivation, "__ad_tape_open", &tape);
    if (derivation->request->budget || derivation->unit->target->is_gpu ||
        !LLVMGetFirstUse(derivation->bodies.at[0]->tape))
        return tape;
    Type words = LLVMArrayType2(LLVMInt64TypeInContext(derivation->unit->context), STACK_WORDS);
    build_runtime_call(derivation, "__ad_tape_use",
                       (Value[]){tape, build_entry_alloca(derivation->builder, words),
                                 build_i64(derivation, STACK_WORDS * sizeof(int64_t))});
    return tape;
}

static Value call_root(Derivation *derivation, const Body *root, Value tape) {
    const Request *request = derivation->request;
    unsigned count = LLVMCountParams(request->function), all = LLVMCountParams(root->function);
    Value *arguments = zero_arguments(derivation, root->function);
    Part part = request->mode == MODE_AUGMENT ? PART_FIRST : PART_WHOLE;
    arguments[count] = tape;
    for (unsigned i = 0; i < count; i++)
        pass_group(derivation, i, arguments, tape);
    if (request->budget)
        build_runtime_call(derivation, "__ad_budget_set",
                           (Value[]){tape, take_size(derivation, request->budget)});
    if (root->is_combined && is_active(derivation->activity, root->routine->function))
        arguments[all - 1] =
            take_derivative(derivation, request->seeds, result_type(request->function));
    reset_global_shadows(derivation, derivation->builder, true);
    enter(derivation, derivation->builder, part);
    Value results = build_call(derivation->builder, root->function, arguments, all);
    leave(derivation, derivation->builder, part);
    if (request->primal)
        LLVMBuildStore(derivation->builder,
                       member_of(derivation->builder, results, root->result.primal),
                       operand(request->call, request->primal));
    return results;
}

static Value call_derivative(Derivation *derivation) {
    const Request *request = derivation->request;
    const Body *root = derivation->bodies.at[0];
    Value tape = open_tape(derivation);
    vec_push(derivation->arena, &derivation->kept, tape);
    if (uses_map(derivation->activity))
        build_runtime_call(derivation, "__ad_map_open",
                           (Value[]){tape, build_i64(derivation, derivation->width)});
    if (request->graph)
        build_runtime_call(derivation, "__ad_join_into_graph",
                           (Value[]){tape, operand(request->call, request->graph)});
    Value results = call_root(derivation, root, tape);
    if (request->mode == MODE_AUGMENT) {
        Value record = member_of(derivation->builder, results, root->result.record);
        record = pack_record(derivation, record ? record : LLVMConstNull(LLVMTypeOf(tape)));
        Value second_half = build_second_half(derivation, root);
        note_second_half(derivation->session, second_half);
        build_runtime_call(derivation, "__ad_split_pause",
                           (Value[]){tape, second_half, record, build_signature(derivation)});
        return tape;
    }
    build_runtime_call(derivation, "__ad_tape_release", &tape);
    Value result = LLVMConstNull(LLVMTypeOf(request->call));
    if (request->mode == MODE_FORWARD)
        return deliver_tangent(
            derivation, member_of(derivation->builder, results, root->result.tangent), result);
    Value *adjoints =
        unpack_adjoints(derivation, derivation->builder,
                        member_of(derivation->builder, results, root->result.adjoints));
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (adjoints[i])
            result = deliver_adjoint(derivation, i, adjoints[i], result);
    return result;
}

Value build_entry(Derivation *derivation) {
    position_before(derivation->builder, derivation->request->call);
    Value result = call_derivative(derivation);
    widen(derivation);
    return result;
}

static Value build_message(Derivation *derivation, const char *cause, const char *way_out) {
    return problem_string(derivation->unit, (Problem){derivation->request->call, cause, way_out},
                          NULL);
}

static void check_first_half(Derivation *derivation, Value tape) {
    Value message = build_message(
        derivation, "this tape is null, or was made with other arguments",
        "give __ad_reverse the tape of an __ad_augment with the same function, width and markers");
    build_runtime_call(derivation, "__ad_split_check",
                       (Value[]){tape, build_signature(derivation), message});
    Values shadows = given_shadows(derivation);
    if (shadows.count)
        message = build_message(derivation, "this tape was made with other shadows",
                                "give both halves the same shadows, and copy the gradient after");
    for (unsigned i = 0; i < shadows.count; i++)
        build_runtime_call(derivation, "__ad_split_check_shadow",
                           (Value[]){tape, build_i64(derivation, i), shadows.at[i], message});
}

Value build_second_half_entry(Session *session, const Request *request) {
    Derivation *derivation = open_derivation(session, request);
    Builder builder = derivation->builder;
    position_before(builder, request->call);
    Type exchange = exchange_type(derivation), type = result_type(request->function);
    Value numbers = build_entry_alloca(builder, exchange),
          tape = operand(request->call, request->tape);
    if (is_float(type))
        LLVMBuildStore(builder, take_derivative(derivation, request->seeds, type), numbers);
    check_first_half(derivation, tape);
    build_runtime_call(derivation, "__ad_split_resume", (Value[]){tape, numbers});
    if (!request->keep)
        build_runtime_call(derivation, "__ad_discard", &tape);
    Value result = LLVMConstNull(LLVMTypeOf(request->call));
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (request->inputs[i].is_active) {
            Value address = LLVMBuildStructGEP2(builder, exchange, numbers, i + 1, "");
            result = deliver_adjoint(
                derivation, i, LLVMBuildLoad2(builder, member_type(exchange, i + 1), address, ""),
                result);
        }
    widen(derivation);
    return result;
}
