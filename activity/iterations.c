/* Memory that an iteration writes passes nothing on if it is *fresh*, allocated by that iteration
 * and unreachable afterwards, or *workspace*: whatever the loop ever writes there, each iteration
 * writes before it reads anything. That takes no knowledge of where the reads go. */
#include "activity/iterations.h"

#include "access/footprint.h"

enum { MOST_WRITES = 256 };

/* An instruction that touches memory, and the one of the root during which it runs. */
typedef struct {
    Value instruction, site;
    const Access *access;
} Use;

typedef VEC(Use) Uses;

typedef struct {
    const Activity *activity;
    const Program *program;
    Arena *arena;
    FunctionAnalyses *flow;
    const Loop *loop;
    Uses inside, after;
    Set fresh;
} Study;

static void add_uses(Study *study, Uses *uses, Set *seen, Value instruction, Value site) {
    const Routine *callee = called_routine(study->program, instruction);
    if (callee && set_add(study->arena, seen, callee))
        vec_each (inner, &callee->instructions)
            add_uses(study, uses, seen, *inner, site);
    if (!callee && (LLVMIsACallInst(instruction) || LLVMIsAAllocaInst(instruction) ||
                    is_load_or_store(instruction)))
        vec_push(study->arena, uses,
                 (Use){instruction, site, access_of(study->activity->types, instruction)});
}

static Uses uses_between(Study *study, unsigned first, unsigned last) {
    Uses uses = {0};
    for (unsigned step = first; step <= last; step++) {
        Value site = program_root(study->program)->instructions.at[step];
        add_uses(study, &uses, &(Set){0}, site, site);
    }
    return uses;
}

static bool touches(const Cells *cells, const Object *object) {
    vec_each (cell, cells)
        if ((*cell)->object == object || objects_may_alias((*cell)->object, object))
            return true;
    return false;
}

/* Fresh memory. */

static bool reaches_fresh(const Study *study, const Targets *targets) {
    vec_each (target, targets)
        if (set_has(&study->fresh, target->object))
            return true;
    return false;
}

/* An allocation in a callee may have run before the loop too, and is then seen outside it. */
static Value find_survivor(const Study *study) {
    const TypeFacts *types = study->activity->types;
    vec_each (value, &program_root(study->program)->instructions) {
        bool is_inside =
            loop_contains(study->loop, loop_of(study->program, *value)) &&
            !(LLVMIsAPHINode(*value) && block_of(*value) == study->loop->header->block);
        if (!is_inside && reaches_fresh(study, targets_of(types, *value)))
            return *value;
    }
    vec_each (cell, &types->memory.cells)
        if (!set_has(&study->fresh, (*cell)->object) &&
            reaches_fresh(study, &(*cell)->content.targets))
            return LLVMGetBasicBlockTerminator(study->loop->latch->block);
    return NULL;
}

static bool frees_only_fresh(const Study *study, Value instruction) {
    Value pointer = heap_operand(study->program, instruction);
    if (pointer)
        vec_each (target, targets_of(study->activity->types, pointer))
            if (!set_has(&study->fresh, target->object))
                return false;
    return true;
}

static Value find_lasting_allocation(Study *study) {
    vec_each (use, &study->inside) {
        const Object *object = object_of(study->activity->types, use->instruction);
        if (operation_of(study->program, use->instruction) != OPERATION_ALLOCATE || !object)
            continue;
        if (object->worlds)
            return use->instruction;
        set_add(study->arena, &study->fresh, object);
    }
    vec_each (use, &study->inside)
        if (!frees_only_fresh(study, use->instruction))
            return use->instruction;
    return study->fresh.count ? find_survivor(study) : NULL;
}

/* Workspace. */

static bool is_own_memory(const Object *object) {
    return !object->worlds || (object->is_private && object->worlds == WORLD_SCRATCH) ||
           (object->kind == OBJECT_GLOBAL && !caller_sees_shadow(object) && !is_collapsed(object));
}

static const Loop *loop_around_uses(const Study *study, const Object *object) {
    const Loop *common = NULL;
    vec_each (use, &study->inside) {
        if (!touches(&use->access->read, object) && !touches(&use->access->written, object))
            continue;
        const Loop *own = loop_of(study->program, use->site);
        common = common ? common : own;
        while (!loop_contains(common, own))
            common = common->parent;
    }
    return common;
}

static bool precedes_its_reads(const Study *study, const Loop *scope, const Use *write) {
    vec_each (use, &study->inside)
        if (cells_may_meet(&use->access->read, &write->access->written))
            return use->site != write->site &&
                   !may_follow_within(study->program, scope, use->site, write->site);
    return true;
}

static bool fill_object(const Survey *survey, const Footprints *opening, const Object *object) {
    Value origin = LLVMIsAInstruction(object->origin);
    if (object->home || !origin || function_of(origin) != program_root(survey->program)->function ||
        loop_of(survey->program, origin))
        return false;
    vec_each (footprint, opening)
        if (footprint_fills(survey, footprint, origin))
            return true;
    return false;
}

static bool cover_write(const Survey *survey, const Footprints *opening, const Use *write) {
    Footprint written;
    if (write->instruction != write->site || !find_footprint(survey, write->site, &written))
        return false;
    vec_each (footprint, opening)
        if (footprint_covers(survey, footprint, &written))
            return true;
    return false;
}

static bool is_rewritten_first(const Study *study, const Object *object) {
    Survey survey = {study->program, study->flow, loop_around_uses(study, object), study->loop};
    Footprints opening = {0};
    Uses later = {0};
    vec_each (use, &study->inside) {
        Footprint footprint;
        if (!touches(&use->access->written, object))
            continue;
        if (use->instruction == use->site && opening.count < MOST_WRITES &&
            precedes_its_reads(study, survey.scope, use) &&
            find_footprint(&survey, use->site, &footprint))
            vec_push(study->arena, &opening, footprint);
        else
            vec_push(study->arena, &later, *use);
    }
    join_footprints(&survey, &opening);
    if (later.count && !fill_object(&survey, &opening, object))
        vec_each (write, &later)
            if (!cover_write(&survey, &opening, write))
                return false;
    return true;
}

static bool is_workspace(const Study *study, const Object *object) {
    if (!is_own_memory(object))
        return false;
    vec_each (use, &study->after)
        if (touches(&use->access->read, object))
            return false;
    return is_rewritten_first(study, object);
}

/* Derivatives. */

static bool writes_shadow_floats(const Study *study, Value instruction) {
    const Access *access = access_of(study->activity->types, instruction);
    switch (operation_of(study->program, instruction)) {
    case OPERATION_STORE:
    case OPERATION_COPY:
    case OPERATION_FILL:
        return writes_derivatives(study->activity, instruction);
    case OPERATION_ALLOCATE:
    case OPERATION_INERT:
        return false;
    default:
        return access->written.count > 0;
    }
}

/* Its reverse would take away adjoints that the loop has added too early. */
static Value find_later_overwrite(const Study *study) {
    vec_each (write, &study->after) {
        if (!writes_shadow_floats(study, write->instruction))
            continue;
        vec_each (read, &study->inside)
            if ((!LLVMIsALoadInst(read->instruction) ||
                 is_active(study->activity, read->instruction)) &&
                cells_may_meet(&read->access->read, &write->access->written))
                return write->instruction;
    }
    return NULL;
}

static Value sort_written_objects(const Study *study, Set *carried) {
    Set seen = {0};
    vec_each (use, &study->inside)
        vec_each (cell, &use->access->written) {
            const Object *object = (*cell)->object;
            if (set_has(&study->fresh, object))
                continue;
            if (set_add(study->arena, &seen, object) && !is_workspace(study, object))
                set_add(study->arena, carried, object);
            if (set_has(carried, object) && writes_shadow_floats(study, use->instruction))
                return use->instruction;
        }
    return NULL;
}

Independence study_iterations(const Activity *activity, FunctionAnalyses *flow, const Loop *loop) {
    const Program *program = activity->program;
    Study study = {activity, program, activity->arena, flow, loop, {0}, {0}, {0}};
    study.inside = uses_between(&study, loop->first_step, loop->last_step);
    study.after = uses_between(&study, loop->last_step + 1,
                               loop->parent ? loop->parent->last_step
                                            : program_root(program)->instructions.count - 1);
    Independence found = {.obstacle = find_lasting_allocation(&study)};
    if (!found.obstacle)
        found.obstacle = sort_written_objects(&study, &found.carried);
    if (!found.obstacle)
        found.obstacle = find_later_overwrite(&study);
    return found;
}
