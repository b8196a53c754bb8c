/* The graph along which derivatives flow. Each cell has two nodes, so that a write reaches the
 * reads that overlap it and not, through them, other writes. */
#include "activity/activity.h"

#include "activity/unseen.h"
#include "rules/described.h"

typedef VEC(FlowNode *) FlowNodes;

static FlowNode *node_for(Activity *activity, const void *key) {
    FlowNode *node = map_get(&activity->node_of, key);
    if (!node) {
        node = arena_new(activity->arena, FlowNode);
        map_set(activity->arena, &activity->node_of, key, node);
    }
    return node;
}

/* Null for what can carry no derivative. */
static FlowNode *value_node(Activity *activity, Value value) {
    if (LLVMIsAConstant(value) || !carries_floats(activity->types, value))
        return NULL;
    return node_for(activity, value);
}

static void connect(Activity *activity, FlowNode *source, FlowNode *sink) {
    if (!source || !sink)
        return;
    vec_push(activity->arena, &source->sinks, sink);
    vec_push(activity->arena, &sink->sources, source);
}

static void connect_access(Activity *activity, Value instruction, Operation operation) {
    const Access *access = access_of(activity->types, instruction);
    Value value = operation == OPERATION_LOAD ? instruction : operand(instruction, 0);
    FlowNode *moved = operation == OPERATION_COPY ? arena_new(activity->arena, FlowNode)
                                                  : value_node(activity, value);
    vec_each (cell, &access->read)
        connect(activity, &activity->read[(*cell)->id], moved);
    vec_each (cell, &access->written)
        connect(activity, moved, &activity->written[(*cell)->id]);
}

/* The call's own node goes by its access, since the value stands for the result alone. */
static void connect_ruled_call(Activity *activity, Value call) {
    const Access *access = access_of(activity->types, call);
    FlowNode *node = node_for(activity, access);
    for (unsigned i = 0; i < operand_count(call); i++) {
        if (is_float(LLVMTypeOf(operand(call, i))))
            connect(activity, value_node(activity, operand(call, i)), node);
        if (!may_reach_floats(described_argument(call, i)))
            continue;
        vec_each (cell, &access->of_argument[i].read)
            connect(activity, &activity->read[(*cell)->id], node);
        vec_each (cell, &access->of_argument[i].written)
            if (may_hold_floats(*cell))
                connect(activity, node, &activity->written[(*cell)->id]);
    }
    connect(activity, node, value_node(activity, call));
}

/* Unseen code may use bytes of which the program itself has no cell. */
static FlowNode *connect_unseen_bytes(Activity *activity, const Object *object) {
    if (node_of_unseen_bytes(activity, object))
        return node_of_unseen_bytes(activity, object);
    FlowNode *bytes = node_for(activity, object);
    vec_each (cell, &object->cells) {
        connect(activity, &activity->written[(*cell)->id], bytes);
        connect(activity, bytes, &activity->read[(*cell)->id]);
    }
    return bytes;
}

/* A derivative that passes through unseen code is an error. Without these edges it would go
 * unnoticed in `g(f(x))`, where the result of `f` would be of no use and that of `g` not varied.
 * Calls that keep state need none, since opaque.c lets any of them pass anything to any other. */
static void connect_stateless(Activity *activity, Value unseen) {
    FlowNode *node = arena_new(activity->arena, FlowNode);
    for (unsigned i = 0; i < operand_count(unseen); i++)
        connect(activity, value_node(activity, operand(unseen, i)), node);
    connect(activity, node, value_node(activity, unseen));
    Objects given = objects_given_to(activity->types, unseen);
    vec_each (object, &given) {
        if (object_is_read_only(*object))
            continue;
        FlowNode *bytes = connect_unseen_bytes(activity, *object);
        connect(activity, bytes, node);
        connect(activity, node, bytes);
    }
}

static void connect_instruction(Activity *activity, Value instruction) {
    Operation operation = operation_of(activity->program, instruction);
    switch (operation) {
    case OPERATION_ARITHMETIC:
    case OPERATION_MOVE:
    case OPERATION_BITS:
        for (unsigned i = 0; i < operand_count(instruction); i++)
            if (passes_derivative(instruction, operation, i))
                connect(activity, value_node(activity, operand(instruction, i)),
                        value_node(activity, instruction));
        break;
    case OPERATION_LOAD:
    case OPERATION_STORE:
    case OPERATION_COPY:
        connect_access(activity, instruction, operation);
        break;
    case OPERATION_CALL:
        for (unsigned i = 0; i < operand_count(instruction); i++)
            connect(activity, value_node(activity, operand(instruction, i)),
                    value_node(activity, LLVMGetParam(callee_of(instruction), i)));
        connect(activity, node_for(activity, callee_of(instruction)),
                value_node(activity, instruction));
        break;
    case OPERATION_RULED:
        connect_ruled_call(activity, instruction);
        break;
    case OPERATION_OPAQUE:
        if (is_unseen(activity->types, instruction) &&
            call_touches(activity->program, instruction) < TOUCHES_ANYTHING)
            connect_stateless(activity, instruction);
        break;
    case OPERATION_RETURN:
        if (operand_count(instruction))
            connect(activity, value_node(activity, operand(instruction, 0)),
                    node_for(activity, function_of(instruction)));
        break;
    default:
        break;
    }
}

/* What is written to memory that can have no shadow is read back as a constant. */
static bool keeps_derivatives(const Object *object) {
    if (object->kind == OBJECT_OUTSIDE)
        return object->is_mapped || object->home & (WORLD_SHADOWED | WORLD_SCRATCH);
    return !object_is_read_only(object);
}

bool may_hold_floats(const Cell *cell) {
    return cell_held(cell) & (KINDS_FLOATING | KIND_UNKNOWN | KIND_CHARS);
}

static void connect_cells(Activity *activity, const Cell *cell) {
    if (!keeps_derivatives(cell->object) || !may_hold_floats(cell))
        return;
    if (is_collapsed(cell->object) && feeds_collapsed(activity, cell))
        connect(activity, &activity->written[cell->id], &activity->collapsed);
    if (!cell->readers.count)
        return;
    if (is_collapsed(cell->object))
        connect(activity, &activity->collapsed, &activity->read[cell->id]);
    else
        vec_each (other, &cell->overlaps)
            if ((*other)->writers.count)
                connect(activity, &activity->written[(*other)->id], &activity->read[cell->id]);
}

bool caller_sees_shadow(const Object *object) {
    return !object->is_mapped && (object->home ? object->home : object->worlds) & WORLD_SHADOWED;
}

bool any_seen_by_caller(const Cells *cells) {
    vec_each (cell, cells)
        if (caller_sees_shadow((*cell)->object))
            return true;
    return false;
}

static bool caller_expects_floats(const Cell *cell) {
    return (cell_expected(cell) | cell_held(cell)) & KINDS_WHOLE_FLOATS ||
           cell_held(cell) & KIND_CHARS;
}

static void spread(Arena *arena, FlowNodes pending, bool forwards) {
    while (pending.count) {
        FlowNode *node = vec_pop(&pending);
        bool *mark = forwards ? &node->varied : &node->useful;
        if (*mark)
            continue;
        *mark = true;
        if (forwards)
            vec_each (sink, &node->sinks)
                vec_push(arena, &pending, *sink);
        else
            vec_each (source, &node->sources)
                vec_push(arena, &pending, *source);
    }
}

/* Where derivatives enter the graph, and where they leave it. */
typedef struct {
    FlowNodes inputs, outputs;
} Ends;

static void add_both_ends(Arena *arena, Ends *ends, FlowNode *node) {
    vec_push(arena, &ends->inputs, node);
    vec_push(arena, &ends->outputs, node);
}

static void add_ends_in_memory(Activity *activity, Ends *ends) {
    vec_each (entry, &activity->types->memory.cells) {
        const Cell *cell = *entry;
        if (!caller_sees_shadow(cell->object))
            continue;
        if (may_hold_floats(cell))
            vec_push(activity->arena, &ends->inputs, &activity->read[cell->id]);
        if (caller_expects_floats(cell) || cell_held(cell) & KIND_UNKNOWN ||
            (!cell->unit && meets_char_array(cell)))
            vec_push(activity->arena, &ends->outputs, &activity->written[cell->id]);
    }
    if (activity->is_collapsed_seen)
        add_both_ends(activity->arena, ends, &activity->collapsed);
}

static Ends find_ends(Activity *activity) {
    Arena *arena = activity->arena;
    Ends ends = {0};
    add_ends_in_memory(activity, &ends);
    vec_each (call, &activity->program->instructions)
        if (is_remote_call(*call))
            add_both_ends(arena, &ends, node_of_call(activity, *call));
    Value root = program_root(activity->program)->function;
    for (unsigned i = 0; i < LLVMCountParams(root); i++)
        if (activity->types->inputs[i].is_active)
            vec_push(arena, &ends.inputs, node_for(activity, LLVMGetParam(root, i)));
    if (is_float(result_type(root)))
        vec_push(arena, &ends.outputs, node_for(activity, root));
    return ends;
}

void find_flow(Activity *activity) {
    Arena *arena = activity->arena;
    const Cells *cells = &activity->types->memory.cells;
    activity->read = arena_array(arena, FlowNode, cells->count);
    activity->written = arena_array(arena, FlowNode, cells->count);
    vec_each (instruction, &activity->program->instructions)
        connect_instruction(activity, *instruction);
    vec_each (cell, cells)
        connect_cells(activity, *cell);
    Ends ends = find_ends(activity);
    spread(arena, ends.inputs, true);
    spread(arena, ends.outputs, false);
}

bool is_varied(const Activity *activity, Value value) {
    const FlowNode *node = map_get(&activity->node_of, value);
    return node && node->varied;
}

bool has_varied_operand(const Activity *activity, Value user) {
    for (unsigned i = 0; i < operand_count(user); i++)
        if (is_varied(activity, operand(user, i)))
            return true;
    return false;
}

bool is_useful(const Activity *activity, Value value) {
    const FlowNode *node = map_get(&activity->node_of, value);
    return node && node->useful;
}

bool is_active(const Activity *activity, Value value) {
    const FlowNode *node = map_get(&activity->node_of, value);
    return node && node->varied && node->useful;
}

FlowNode *node_of_call(const Activity *activity, Value call) {
    return map_get(&activity->node_of, access_of(activity->types, call));
}

FlowNode *node_of_unseen_bytes(const Activity *activity, const Object *object) {
    return map_get(&activity->node_of, object);
}

bool writes_varied(const Activity *activity, Value instruction) {
    if (LLVMIsAStoreInst(instruction))
        return is_varied(activity, operand(instruction, 0));
    vec_each (cell, &access_of(activity->types, instruction)->read)
        if (activity->read[(*cell)->id].varied)
            return true;
    return false;
}

static bool is_read_actively(const Activity *activity, const Cell *cell) {
    const FlowNode *written = &activity->written[cell->id];
    bool is_mixed_cell = cell->unit && is_mixed(cell_held(cell));
    vec_each (read, &written->sinks)
        if ((*read)->useful && ((*read)->varied || is_mixed_cell))
            return true;
    return false;
}

bool must_write_derivative(const Activity *activity, const Cell *cell, bool is_varied) {
    if (!activity->written[cell->id].useful)
        return false;
    if (is_collapsed(cell->object))
        return activity->collapsed.varied;
    return is_varied ||
           (caller_sees_shadow(cell->object) ? caller_expects_floats(cell) || !cell->unit
                                             : is_read_actively(activity, cell));
}

bool writes_derivatives(const Activity *activity, Value instruction) {
    if (LLVMIsAStoreInst(instruction) && is_pointer(LLVMTypeOf(operand(instruction, 0))))
        return false;
    if (access_of(activity->types, instruction)->is_integral)
        return false;
    const Cells *written = &access_of(activity->types, instruction)->written;
    bool is_varied = written->count && writes_varied(activity, instruction);
    vec_each (cell, written)
        if (must_write_derivative(activity, *cell, is_varied))
            return true;
    return false;
}

bool object_is_active(const Activity *activity, const Object *object) {
    vec_each (cell, &object->cells) {
        const FlowNode *read = &activity->read[(*cell)->id];
        if (read->varied && read->useful)
            return true;
    }
    return false;
}

bool holds_derivatives(const Activity *activity, const Object *object) {
    if (is_collapsed(object) && activity->collapsed.varied && keeps_derivatives(object) &&
        may_hold(object, KINDS_FLOATING))
        return true;
    vec_each (cell, &object->cells)
        if (activity->written[(*cell)->id].varied)
            return true;
    return caller_sees_shadow(object);
}
