/* The derivative of a team call is a team call. Its function finds the thread's tape, calls the
 * region's derivative, and leaves the record in the thread's place of an array. */
#include "plugin/openmp/threads.h"

typedef struct {
    Value records, run;
} TeamRecord;

static bool derives_from(const Derivation *derivation, Value value, Value source, Set *seen) {
    if (value == source)
        return true;
    if (!LLVMIsAInstruction(value) || !is_active(derivation->activity, value) ||
        !set_add(derivation->arena, seen, value))
        return false;
    for (unsigned i = 0; i < operand_count(value); i++)
        if (derives_from(derivation, operand(value, i), source, seen))
            return true;
    return false;
}

/* Whether a retry loop computes with what it expects before that is refreshed: see atomics.c. */
static bool swaps_in_stale_derivative(const Derivation *derivation, Value exchange) {
    if (!LLVMIsAAtomicCmpXchgInst(exchange) || !is_concurrent(derivation->types, exchange) ||
        !info_of(derivation->program, block_of(exchange))->loop)
        return false;
    Value stale = NULL, fresh = refreshed_value(exchange, &stale);
    if (!fresh || !is_active(derivation->activity, stale))
        return false;
    Set seen = {0};
    set_add(derivation->arena, &seen, fresh);
    return derives_from(derivation, operand(exchange, 2), stale, &seen);
}

void find_team_limits(Derivation *derivation) {
    vec_each (entry, &derivation->program->instructions) {
        Value call = *entry;
        Problem problem = {0};
        /* Only the thread that makes the entry call could clear its shadow. */
        if (has_trait(derivation->program, call, TRAIT_THREAD_LOCAL) &&
            is_concurrent(derivation->types, call) && needs_shadow(derivation->activity, call) &&
            !strstr(name_of(operand(call, 0)), ".shadow"))
            problem = (Problem){call, "a threadprivate variable is active in a parallel region",
                                "declare it inside the region, or use 'private' or 'firstprivate'"};
        if (calls_function(call, "__ad_team_hold") && is_reverse(derivation))
            problem = (Problem){call,
                                "reverse mode cannot be applied twice to this call, whose "
                                "input is shared among threads",
                                "use forward mode for the outer derivative"};
        if (swaps_in_stale_derivative(derivation, call))
            problem = (Problem){call,
                                "another thread may change the derivative of the expected number "
                                "while this loop computes the new one",
                                "compute it without a branch or another atomic operation, or use "
                                "'omp atomic' or 'omp critical'"};
        refuse(derivation, problem);
    }
}

/* A function with those arguments, which the derivation's builder is then inside of. */
static Value open_thread_function(Derivation *derivation, Value like, const Values *arguments) {
    Context context = derivation->unit->context;
    Types types = {0};
    vec_each (argument, arguments)
        vec_push(derivation->arena, &types, LLVMTypeOf(*argument));
    Value function = function_like(like, LLVMVoidTypeInContext(context), &types);
    remove_attribute(function, LLVMAttributeFunctionIndex, "noinline");
    vec_push(derivation->arena, &derivation->session->generated, function);
    open_block(derivation->builder, function);
    return function;
}

static Value own_record(Derivation *derivation, Value call, Value records) {
    if (is_task_call(call))
        return records;
    Value index = build_runtime_call(derivation, "__ad_team_index", NULL);
    return LLVMBuildInBoundsGEP2(derivation->builder, LLVMTypeOf(records), records, &index, 1, "");
}

bool runs_elsewhere(const Derivation *derivation, Value call) {
    return is_task_call(call) ? is_deferred(derivation, call) : is_team_call(call);
}

Values named_globals(const Derivation *derivation) {
    Values globals = {0};
    vec_each (object, &derivation->types->memory.objects)
        if ((*object)->kind == OBJECT_GLOBAL && caller_sees_shadow(*object) &&
            has_shadow(derivation->activity, *object))
            vec_push(derivation->arena, &globals, (*object)->origin);
    return globals;
}

/* It takes the region's arguments, the shadows of `globals`, and the records if there are any. */
static Value build_forward_thread(Derivation *derivation, Value call, const Values *globals,
                                  const Values *arguments) {
    Builder builder = derivation->builder;
    const Body *region = body_of(derivation, callee_of(call));
    Value function = open_thread_function(derivation, region->function, arguments);
    Value *passed = arena_array(derivation->arena, Value, arguments->count);
    LLVMGetParams(function, passed);
    unsigned count = LLVMCountParams(region->function), tape = parameter_index(region->tape);
    for (size_t i = 0; i < globals->count; i++)
        bind_named_global(derivation, globals->at[i],
                          bundle(derivation, builder, passed + count + i * derivation->width));
    passed[tape] = build_runtime_call(
        derivation, is_task_call(call) ? "__ad_task_tape" : "__ad_team_tape", &passed[tape]);
    Value results = build_call(builder, region->function, passed, count);
    if (region->has_reverse_sweep)
        LLVMBuildStore(builder,
                       LLVMBuildExtractValue(builder, results, (unsigned)region->result.record, ""),
                       own_record(derivation, call, LLVMGetLastParam(function)));
    LLVMBuildRetVoid(builder);
    return function;
}

static Value allocate_records(Derivation *derivation, Body *caller, Value size) {
    return allocate_on_tape(derivation, derivation->builder, caller->tape, size,
                            build_i64(derivation, sizeof(void *)));
}

Value build_team_call(Derivation *derivation, Body *caller, Value call, const Value *arguments) {
    if (!runs_elsewhere(derivation, call))
        return NULL;
    Arena *arena = derivation->arena;
    const Body *region = body_of(derivation, callee_of(call));
    Values globals = named_globals(derivation), all = {0};
    for (unsigned i = 0; i < LLVMCountParams(region->function); i++)
        vec_push(arena, &all, arguments[i]);
    vec_each (global, &globals)
        push_lanes(derivation, derivation->builder, global_shadow(derivation, caller, *global),
                   &all);
    build_runtime_call(derivation, is_task_call(call) ? "__ad_task_prepare" : "__ad_team_prepare",
                       (Value[]){caller->tape, operand(call, 0)});
    if (region->has_reverse_sweep)
        vec_push(arena, &all, allocate_records(derivation, caller, operand(call, 0)));

    Value function = build_forward_thread(derivation, call, &globals, &all);
    position_before(derivation->builder, call);
    Value team_call = build_call(derivation->builder, function, all.at, all.count);
    add_mark(team_call, TEAM_MARK, mark_of(call, TEAM_MARK));
    if (region->has_reverse_sweep) {
        TeamRecord *record = arena_new(arena, TeamRecord);
        record->records = vec_last(&all);
        if (!is_task_call(call))
            record->run =
                build_runtime_call(derivation, "__ad_team_record", (Value[]){caller->tape});
        map_set(arena, &threads_of(derivation)->record_of, call, record);
    }
    return team_call;
}

void reverse_team_call(Sweep *sweep, Value call) {
    Derivation *derivation = sweep->derivation;
    const TeamRecord *record = map_get(&threads_of(derivation)->record_of, call);
    Value reverse = body_of(derivation, callee_of(call))->reverse;
    Value arguments[] = {operand(call, 0), record->records};
    if (record->run)
        arguments[0] =
            call_runtime(derivation, sweep->builder, "__ad_team_rewind", (Value[]){record->run});
    Value function = open_thread_function(derivation, reverse, &(Values){arguments, 2, 2});
    Value own = LLVMBuildLoad2(derivation->builder, LLVMTypeOf(record->records),
                               own_record(derivation, call, LLVMGetLastParam(function)), "");
    build_call(derivation->builder, reverse, &own, 1);
    LLVMBuildRetVoid(derivation->builder);
    add_mark(build_call(sweep->builder, function, arguments, 2), TEAM_MARK,
             is_task_call(call) ? TEAM_IS_TASK : TEAM_IS_EXACT);
}
