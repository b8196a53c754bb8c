/* Derivatives that would pass through code that the plugin cannot see into.
 *
 * Such code may compute its result from its arguments and all that they reach, write to that
 * memory, and keep anything for a later call or for a global that other files can name. So each call has
 * three flows: its own, one that all such calls share, and one through pointers that it may have kept. It is
 * an error if a varied number may enter, and what leaves may be useful. */
#include "activity/problems.h"

#include "activity/unseen.h"
#include "typeanalysis/threads.h"

/* How unseen code touches derivatives. What it leaves may reach an active output in two ways. */
typedef struct {
    bool varied;
    Value source;     /* an instruction that has put a derivative where it can look, or null */
    bool is_output;   /* at any time, as by memory whose shadow the caller sees */
    Values consumers; /* through one of these instructions */
    Set has_consumer;
    Arena arena; /* of those two, which may be as large as the program for each call */
} UnseenFlow;

static bool may_be_useful(const UnseenFlow *flow) {
    return flow->is_output || flow->consumers.count;
}

static bool is_useful_after(const Activity *activity, const UnseenFlow *flow, Value instruction) {
    vec_each (consumer, &flow->consumers)
        if (may_follow(activity->program, instruction, *consumer) ||
            is_concurrent(activity->types, *consumer))
            return true;
    return flow->is_output;
}

/* In a function that runs more than once, one stands for all. */
static void add_consumers(const Activity *activity, UnseenFlow *flow, const Values *consumers) {
    vec_each (consumer, consumers) {
        Value function = function_of(*consumer);
        bool runs_once = routine_of(activity->program, function)->runs_once;
        if (set_add(&flow->arena, &flow->has_consumer, runs_once ? *consumer : function))
            vec_push(&flow->arena, &flow->consumers, *consumer);
    }
}

/* Uses up the other. */
static void add_outputs(const Activity *activity, UnseenFlow *flow, UnseenFlow other) {
    flow->is_output |= other.is_output;
    add_consumers(activity, flow, &other.consumers);
    arena_release(&other.arena);
}

static void touch_collapsed(const Activity *activity, UnseenFlow *flow) {
    flow->varied |= activity->collapsed.varied;
    flow->is_output |= activity->collapsed.useful;
}

static void touch_cell(const Activity *activity, const Cell *cell, UnseenFlow *flow) {
    if (cell->object->is_mapped && cell->content.held & KINDS_WHOLE_FLOATS)
        touch_collapsed(activity, flow);
    flow->varied |= activity->written[cell->id].varied;
    if (activity->written[cell->id].varied && !flow->source)
        vec_each (writer, &cell->writers)
            if (!flow->source && is_write(operation_of(activity->program, *writer)) &&
                writes_varied(activity, *writer))
                flow->source = *writer;
    if (!activity->read[cell->id].useful || object_is_read_only(cell->object))
        return;
    add_consumers(activity, flow, &cell->readers);
}

static UnseenFlow flow_through(const Activity *activity, Objects objects) {
    UnseenFlow flow = {0};
    vec_each (entry, &objects) {
        const Object *object = *entry;
        const FlowNode *bytes = node_of_unseen_bytes(activity, object);
        flow.varied |= caller_sees_shadow(object) || (bytes && bytes->varied);
        flow.is_output |= caller_sees_shadow(object) || (bytes && bytes->useful);
        /* What a global points to, or a library owns, is taken to be what it is used as. */
        bool is_judged_by_use =
            object->kind == OBJECT_OUTSIDE && object->home & (WORLD_GLOBAL | WORLD_CONSTANT);
        if (object->is_mapped && !is_judged_by_use && !object_is_read_only(object) &&
            may_hold(object, KINDS_FLOATING | KIND_POINTER))
            touch_collapsed(activity, &flow);
        vec_each (cell, &object->cells)
            touch_cell(activity, *cell, &flow);
    }
    return flow;
}

static UnseenFlow flow_of_call(const Activity *activity, Value instruction) {
    UnseenFlow flow = flow_through(activity, objects_given_to(activity->types, instruction));
    flow.varied |= has_varied_operand(activity, instruction);
    if (is_useful(activity, instruction))
        vec_push(&flow.arena, &flow.consumers, instruction);
    Closure returned = {0};
    closure_add_targets(activity->arena, &returned, targets_of(activity->types, instruction));
    add_outputs(activity, &flow, flow_through(activity, returned.objects));
    return flow;
}

/* The globals that unseen code can name. Only code of this file can name its static ones. */
typedef enum { NAMES_NONE, NAMES_EXTERNAL, NAMES_ALL } Names;

static Names names_of(const Activity *activity, Value call) {
    if (is_sparse_call(call))
        return NAMES_NONE;
    for (unsigned i = 0; i < operand_count(call); i++)
        vec_each (target, targets_of(activity->types, operand(call, i)))
            if (target->object->kind == OBJECT_FUNCTION)
                return NAMES_ALL;
    return callee_of(call) && !LLVMIsDeclaration(callee_of(call)) ? NAMES_ALL : NAMES_EXTERNAL;
}

/* Whether a function that uses `value`, or one of its callers, may have been handed out before. */
static bool is_used_by_callback(Arena *arena, Value value, Set *seen) {
    if (!set_add(arena, seen, value))
        return false;
    if (LLVMIsAFunction(value) && has_address_taken(value))
        return true;
    each_use (use, value) {
        Value user = LLVMGetUser(use);
        if (is_used_by_callback(arena, LLVMIsAInstruction(user) ? function_of(user) : user, seen))
            return true;
    }
    return false;
}

static bool can_be_named(const Activity *activity, const Object *object, Names names) {
    return names != NAMES_NONE && object->kind == OBJECT_GLOBAL &&
           (!object_is_read_only(object) || caller_sees_shadow(object)) &&
           (names == NAMES_ALL || LLVMGetLinkage(object->origin) != LLVMInternalLinkage ||
            is_used_by_callback(activity->arena, object->origin, &(Set){0}));
}

/* What all the calls that keep state may pass to each other. */
static UnseenFlow shared_flow(const Activity *activity, const Values *unseen, Names names) {
    Closure named = {0};
    vec_each (object, &activity->types->memory.objects)
        if (*object == activity->types->foreign || can_be_named(activity, *object, names))
            closure_add(activity->arena, &named, *object);
    UnseenFlow shared = flow_through(activity, named.objects);
    vec_each (call, unseen)
        if (call_touches(activity->program, *call) == TOUCHES_ANYTHING)
            add_outputs(activity, &shared, flow_of_call(activity, *call));
    return shared;
}

bool overwrites_active_floats(const Activity *activity, Value call) {
    vec_each (cell, &access_of(activity->types, call)->written) {
        const Object *object = (*cell)->object;
        if (is_collapsed(object) ||
            !(caller_sees_shadow(object) || object_is_active(activity, object)))
            continue;
        vec_each (other, &(*cell)->overlaps)
            if ((*other)->content.held & KINDS_WHOLE_FLOATS &&
                extents_overlap((Extent){(*cell)->extent.start, 1}, (*other)->extent))
                return true;
    }
    return false;
}

/* A library call that writes numbers over active ones cannot tell the shadow how many. */
static void check_library_write(const Activity *activity, Value call, Findings *findings) {
    Arena *arena = activity->arena;
    bool is_unknown_scan =
        has_trait(activity->program, call, TRAIT_SCANS) && !has_mark(call, SCANS_TEXT);
    bool is_collapsed_scan = false;
    vec_each (cell, &access_of(activity->types, call)->written)
        is_collapsed_scan |= is_unknown_scan && is_collapsed((*cell)->object) &&
                             holds_derivatives(activity, (*cell)->object);
    if (!is_collapsed_scan && !overwrites_active_floats(activity, call))
        return;
    Problem problem = {call,
                       arena_format(arena, "'%s' writes over memory that holds active numbers",
                                    source_name(arena, callee_of(call))),
                       "let it write to a variable of its own, and assign from there"};
    vec_push(arena, findings, (Finding){problem, FAILS_ALWAYS});
}

static UnseenFlow kept_flow(const Activity *activity, bool by_handle) {
    Objects kept = {0};
    vec_each (object, &activity->types->memory.objects)
        if (holds_derivatives(activity, *object) &&
            may_be_kept(activity->types, *object, by_handle))
            vec_push(activity->arena, &kept, *object);
    return flow_through(activity, kept);
}

static void check_kept_pointers(const Activity *activity, Value call, const UnseenFlow *own,
                                const UnseenFlow *shared, const UnseenFlow *kept,
                                Findings *findings) {
    Arena *arena = activity->arena;
    if (!kept->varied || !(may_be_useful(own) || is_useful_after(activity, shared, call) ||
                           is_useful_after(activity, kept, call)))
        return;
    Problem problem = {call,
                       arena_format(arena,
                                    "'%s' has no body here and no derivative rule, and may have "
                                    "kept a pointer to active memory",
                                    source_name(arena, callee_of(call))),
                       "mark it AD_INACTIVE if it touches no active number; or else compile it "
                       "with the plugin and -flto, "
                       "or wrap it in a function that takes the memory and has a rule"};
    vec_push(arena, findings, (Finding){problem, FAILS_ALWAYS});
}

static void check_unseen(const Activity *activity, Value instruction, const UnseenFlow *shared,
                         const UnseenFlow *kept, Findings *findings) {
    UnseenFlow own = flow_of_call(activity, instruction);
    Problem remote = mpi_problem(activity, instruction, own.varied || may_be_useful(&own));
    if (remote.cause)
        vec_push(activity->arena, findings, (Finding){remote, FAILS_ALWAYS});
    else if ((own.varied || shared->varied) &&
             (may_be_useful(&own) || is_useful_after(activity, shared, instruction))) {
        Finding finding = describe_unseen(activity, instruction, !own.varied);
        Value source = own.varied ? own.source : shared->source;
        if (source)
            finding.problem.cause = with_place(activity->arena, finding.problem.cause,
                                               "an active number is stored", source);
        vec_push(activity->arena, findings, finding);
    } else if (callee_of(instruction) &&
               call_touches(activity->program, instruction) == TOUCHES_ANYTHING) {
        check_kept_pointers(activity, instruction, &own, shared, kept, findings);
    }
    arena_release(&own.arena);
}

void find_opaque_problems(const Activity *activity, Findings *findings) {
    Values unseen = {0};
    vec_each (instruction, &activity->program->instructions) {
        if (operation_of(activity->program, *instruction) == OPERATION_INERT &&
            callee_of(*instruction) && !has_mark(*instruction, WRITES_SPELLED_OUT))
            check_library_write(activity, *instruction, findings);
        if (is_unseen(activity->types, *instruction))
            vec_push(activity->arena, &unseen, *instruction);
    }
    if (!unseen.count)
        return;
    UnseenFlow nothing = {0};
    UnseenFlow shared[] = {shared_flow(activity, &unseen, NAMES_NONE),
                           shared_flow(activity, &unseen, NAMES_EXTERNAL),
                           shared_flow(activity, &unseen, NAMES_ALL)};
    UnseenFlow kept[] = {kept_flow(activity, false), kept_flow(activity, true)};
    vec_each (instruction, &unseen)
        check_unseen(activity, *instruction,
                     call_touches(activity->program, *instruction) < TOUCHES_ANYTHING
                         ? &nothing
                         : &shared[names_of(activity, *instruction)],
                     &kept[is_given_handle(activity->types, *instruction)], findings);
    for (unsigned i = 0; i < COUNT_OF(shared); i++)
        arena_release(&shared[i].arena);
    for (unsigned i = 0; i < COUNT_OF(kept); i++)
        arena_release(&kept[i].arena);
}
