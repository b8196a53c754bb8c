/* Adjoints of shared reads are summed in private for as long as possible: over the outermost loop
 * that stays with one array and waits for no other thread. The forward sweep measures which part of
 * the array that loop reads, so indices may come from anywhere.
 *
 * The reverse of a store takes the adjoint that later reads have left. So stores that may meet a read
 * are measured too, and if they do overlap it, the loop adds in place. */
#include "plugin/openmp/windows.h"

static bool constant_distance(Value address, int64_t *distance) {
    if (!LLVMIsAGetElementPtrInst(address))
        return false;
    int64_t sum = 0;
    for (unsigned i = 1; i < operand_count(address); i++) {
        AddressStep step = address_step(address, i);
        int64_t count = 1;
        if (step.index && !constant_integer(step.index, &count))
            return false;
        sum += count * step.bytes;
    }
    *distance += sum;
    return true;
}

static Value without_constant_steps(Value pointer, int64_t *distance) {
    while (constant_distance(pointer, distance))
        pointer = operand(pointer, 0);
    return pointer;
}

static bool is_inside(const Sweep *sweep, const Loop *loop, Value value) {
    return loop_contains(loop, loop_of(sweep->program, value));
}

/* The pointer from before the loop that `pointer` is computed from, or null. */
static Value base_before(const Sweep *sweep, const Loop *loop, Value pointer) {
    while (pointer && is_inside(sweep, loop, pointer))
        if (LLVMIsAGetElementPtrInst(pointer))
            pointer = operand(pointer, 0);
        else
            pointer = induction_step(sweep, pointer) ? induction_start(sweep, pointer) : NULL;
    return pointer ? without_constant_steps(pointer, &(int64_t){0}) : NULL;
}

static void add_writers(const Surveyor *s, Inventory *inventory, Values *writers, Value instruction,
                        Set *seen) {
    const Routine *callee = called_routine(s->sweep->program, instruction);
    if (callee && set_add(s->sweep->arena, seen, callee))
        vec_each (inner, &callee->instructions)
            add_writers(s, inventory, &inventory->far_writers, *inner, seen);
    if (access_of(s->derivation->types, instruction)->written.count &&
        has_reverse_work(s->derivation, instruction))
        vec_push(s->sweep->arena, writers, instruction);
}

static Inventory *inventory_of(const Surveyor *s, Loop *loop) {
    Inventory *inventory = &s->inventories[loop->index];
    if (inventory->loop)
        return inventory;
    inventory->loop = loop;
    inventory->is_usable = loop->exits.count == 1 && loop->exits.at[0].from->loop == loop &&
                           loop->exits.at[0].to->loop == loop->parent;
    Set seen = {0};
    for (unsigned step = loop->first_step; inventory->is_usable && step <= loop->last_step;
         step++) {
        Value instruction = s->sweep->routine->instructions.at[step];
        inventory->is_usable = !synchronises(s->derivation, instruction);
        add_writers(s, inventory, &inventory->writers, instruction, &seen);
    }
    return inventory;
}

static bool may_meet(const Surveyor *s, Value load, Value writer) {
    const TypeFacts *types = s->derivation->types;
    return cells_may_meet(&access_of(types, load)->read, &access_of(types, writer)->written);
}

/* UNBOUNDED if that is not known. */
static int64_t bytes_written(const Surveyor *s, Value writer) {
    Operation operation = operation_of(s->sweep->program, writer);
    if (operation == OPERATION_STORE)
        return accessed_bytes(writer);
    return operation == OPERATION_COPY || operation == OPERATION_FILL ? constant_size(writer)
                                                                      : UNBOUNDED;
}

static bool can_sum_over(const Surveyor *s, Value load, const Inventory *inventory) {
    if (!inventory->is_usable || !base_before(s->sweep, inventory->loop, operand(load, 0)))
        return false;
    vec_each (writer, &inventory->far_writers)
        if (may_meet(s, load, *writer))
            return false;
    vec_each (writer, &inventory->writers)
        if (may_meet(s, load, *writer) &&
            (bytes_written(s, *writer) == UNBOUNDED ||
             !base_before(s->sweep, inventory->loop, accessed_pointer(*writer))))
            return false;
    return true;
}

static Cursor *cursor_for(const Surveyor *s, Inventory *inventory, Value access, int64_t bytes,
                          Window *window) {
    int64_t distance = 0;
    Value address = accessed_pointer(access), pointer = without_constant_steps(address, &distance);
    Cursor *cursor = NULL;
    vec_each (known, &inventory->cursors)
        if ((*known)->pointer == pointer && (*known)->window == window &&
            block_of((*known)->first_access) == block_of(access))
            cursor = *known;
    if (!cursor) {
        cursor = arena_new(s->sweep->arena, Cursor);
        *cursor = (Cursor){.pointer = pointer,
                           .base = base_before(s->sweep, inventory->loop, address),
                           .first_access = access,
                           .first_distance = distance,
                           .nearest = distance,
                           .farthest = distance,
                           .window = window};
        vec_push(s->sweep->arena, &inventory->cursors, cursor);
    }
    cursor->nearest = distance < cursor->nearest ? distance : cursor->nearest;
    cursor->farthest = distance + bytes > cursor->farthest ? distance + bytes : cursor->farthest;
    return cursor;
}

static Window *window_for(const Surveyor *s, Inventory *inventory, Value load) {
    Value base = base_before(s->sweep, inventory->loop, operand(load, 0));
    Type element = carried_float(s->derivation, load);
    vec_each (known, &inventory->reads.windows)
        if ((*known)->base == base && (*known)->element == element)
            return *known;
    Window *window = arena_new(s->sweep->arena, Window);
    *window = (Window){.base = base, .first_load = load, .element = element};
    vec_push(s->sweep->arena, &inventory->reads.windows, window);
    return window;
}

static void add_hazard(Arena *arena, Inventory *inventory, Hazard hazard) {
    vec_each (known, &inventory->hazards)
        if (known->read == hazard.read && known->write == hazard.write)
            return;
    vec_push(arena, &inventory->hazards, hazard);
}

static void add_read(const Surveyor *s, Inventory *inventory, Value load) {
    Window *window = window_for(s, inventory, load);
    map_set(s->sweep->arena, &threads_of(s->derivation)->window_of, load, window);
    set_add(s->sweep->arena, &s->derivation->settled, load);
    Cursor *read =
        cursor_for(s, inventory, load, allocated_bytes(module_of(load), LLVMTypeOf(load)), window);
    vec_each (writer, &inventory->writers)
        if (may_meet(s, load, *writer))
            add_hazard(
                s->sweep->arena, inventory,
                (Hazard){read, cursor_for(s, inventory, *writer, bytes_written(s, *writer), NULL)});
}

static bool place_read(const Surveyor *s, Value load, Loop *loop) {
    if (!loop || place_read(s, load, loop->parent))
        return loop != NULL;
    if (!can_sum_over(s, load, inventory_of(s, loop)))
        return false;
    add_read(s, inventory_of(s, loop), load);
    return true;
}

/* A private sum is an array of one type, beside a shadow that is certain to exist. */
static bool suits_private_sum(const Derivation *derivation, Value load) {
    const Activity *activity = derivation->activity;
    Type element = carried_float(derivation, load);
    return element && needs_shadow(activity, operand(load, 0)) && !needs_shadow(activity, load) &&
           !may_be_constant(activity, operand(load, 0)) &&
           LLVMGetAlignment(load) >= allocated_bytes(module_of(load), element);
}

void measure_shared_reads(Sweep *sweep) {
    Derivation *derivation = sweep->derivation;
    const Routine *routine = sweep->routine;
    if (!set_has(&derivation->types->concurrent, routine->function))
        return;
    Surveyor s = {sweep, derivation, derivation->builder, analyses_create(routine->function),
                  arena_array(sweep->arena, Inventory, routine->loops.count)};
    vec_each (load, &routine->instructions)
        if (LLVMIsALoadInst(*load) && is_active(derivation->activity, *load) &&
            reads_with_others(derivation, *load) && suits_private_sum(derivation, *load))
            place_read(&s, *load, loop_of(sweep->program, *load));
    for (unsigned i = 0; i < routine->loops.count; i++)
        if (s.inventories[i].cursors.count)
            measure_loop(&s, &s.inventories[i]);
    analyses_dispose(s.flow);
}
