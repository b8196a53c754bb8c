#include "ir/program.h"

#include "ir/routine.h"

#include <limits.h>

bool is_team_call(Value instruction) {
    return LLVMIsACallInst(instruction) && has_mark(instruction, TEAM_MARK);
}

bool is_task_call(Value instruction) {
    return is_team_call(instruction) && strcmp(mark_of(instruction, TEAM_MARK), TEAM_IS_TASK) == 0;
}

Routine *program_root(const Program *program) { return program->routines.at[0]; }

Routine *routine_of(const Program *program, Value function) {
    return map_get(&program->routine_of, function);
}

Routine *called_routine(const Program *program, Value instruction) {
    Value callee = callee_of(instruction);
    return callee ? routine_of(program, callee) : NULL;
}

Value returned_value(const Routine *routine) {
    Value exit = routine->exit ? LLVMGetBasicBlockTerminator(routine->exit->block) : NULL;
    return exit && operand_count(exit) ? operand(exit, 0) : NULL;
}

BlockInfo *info_of(const Program *program, Block block) {
    return map_get(&program->info_of, block);
}

Loop *loop_of(const Program *program, Value value) {
    return LLVMIsAInstruction(value) ? info_of(program, block_of(value))->loop : NULL;
}

unsigned step_of(const Program *program, Value instruction) {
    return (unsigned)map_get_number(&program->step_of, instruction) - 1;
}

bool is_in_program(const Program *program, Value instruction) {
    return map_get_number(&program->step_of, instruction) != 0;
}

bool loop_contains(const Loop *outer, const Loop *inner) {
    while (inner && inner != outer)
        inner = inner->parent;
    return inner == outer;
}

bool dominates(const BlockInfo *first, const BlockInfo *second) {
    while (second && second->index > first->index)
        second = second->dominator;
    return second == first;
}

/* The steps between which an instruction may run in one iteration of `scope`, or in one call. */
static Span local_span(const Program *program, const Loop *scope, Value instruction) {
    unsigned step = step_of(program, instruction);
    Span span = {step, step};
    for (const Loop *loop = loop_of(program, instruction); loop != scope; loop = loop->parent)
        span = (Span){loop->first_step, loop->last_step};
    return span;
}

Span root_span(const Program *program, Value instruction) {
    const Routine *routine = routine_of(program, function_of(instruction));
    if (routine == program_root(program) && routine->runs_once)
        return local_span(program, NULL, instruction);
    return (Span){routine->earliest, routine->latest};
}

bool may_follow_within(const Program *program, const Loop *scope, Value first, Value second) {
    return loop_contains(scope, loop_of(program, second)) &&
           local_span(program, scope, second).latest > local_span(program, scope, first).earliest;
}

bool may_follow(const Program *program, Value first, Value second) {
    Value function = function_of(first);
    if (function == function_of(second) && routine_of(program, function)->runs_once)
        return may_follow_within(program, NULL, first, second);
    return root_span(program, second).latest >= root_span(program, first).earliest;
}

/* The guard of a loop leads to its preheader. */
static bool is_on_every_path(const BlockInfo *info) {
    for (; info->loop; info = info->loop->preheader->dominator ? info->loop->preheader->dominator
                                                               : info->loop->preheader)
        if (!dominates(info, info->loop->latch))
            return false;
    return dominates(info, info->routine->exit);
}

bool always_runs(const Program *program, Value instruction) {
    Values calls = call_chain(program, instruction);
    vec_each (call, &calls)
        if (is_in_program(program, *call) && !is_on_every_path(info_of(program, block_of(*call))))
            return false;
    return !is_in_program(program, instruction) ||
           is_on_every_path(info_of(program, block_of(instruction)));
}

Values call_chain(const Program *program, Value instruction) {
    Values calls = {0};
    const Routine *routine = routine_of(program, function_of(instruction));
    while (routine != program_root(program)) {
        vec_push(program->arena, &calls, routine->call_sites.at[0]);
        routine = routine_of(program, function_of(vec_last(&calls)));
    }
    if (program->entry_call)
        vec_push(program->arena, &calls, program->entry_call);
    return calls;
}

static Routine *add_routine(Program *program, Value function) {
    Routine *routine = routine_build(program, function);
    vec_push(program->arena, &program->routines, routine);
    vec_each (instruction, &routine->instructions)
        vec_push(program->arena, &program->instructions, *instruction);
    map_set(program->arena, &program->routine_of, function, routine);
    return routine;
}

static void find_routines(Program *program, bool (*is_inside)(Value function)) {
    for (unsigned i = 0; i < program->routines.count; i++)
        vec_each (instruction, &program->routines.at[i]->instructions) {
            Value callee = callee_of(*instruction);
            if (!callee || !is_inside(callee))
                continue;
            Routine *routine = routine_of(program, callee);
            if (!routine)
                routine = add_routine(program, callee);
            vec_push(program->arena, &routine->call_sites, *instruction);
        }
}

static bool widen_to_calls(const Program *program, Routine *routine) {
    bool changed = false;
    vec_each (call, &routine->call_sites) {
        Span span = root_span(program, *call);
        changed |= span.earliest < routine->earliest || span.latest > routine->latest;
        routine->earliest = span.earliest < routine->earliest ? span.earliest : routine->earliest;
        routine->latest = later_of(span.latest, routine->latest);
    }
    return changed;
}

static void place_routines_in_time(Program *program) {
    Routine *root = program_root(program);
    root->runs_once = root->call_sites.count == 0;
    root->latest = UINT_MAX;
    for (unsigned i = 1; i < program->routines.count; i++) {
        Routine *routine = program->routines.at[i];
        Value call = routine->call_sites.at[0];
        routine->runs_once = routine->call_sites.count == 1 && !loop_of(program, call) &&
                             !is_team_call(call) &&
                             routine_of(program, function_of(call))->runs_once;
        routine->earliest = UINT_MAX;
    }
    for (bool changed = true; changed;) {
        changed = false;
        vec_each (routine, &program->routines)
            changed |= widen_to_calls(program, *routine);
    }
}

Program *program_build(Unit *unit, Arena *arena, Value root, bool (*is_inside)(Value function)) {
    Program *program = arena_new(arena, Program);
    *program = (Program){.unit = unit, .arena = arena, .descriptions = arena_new(arena, Map)};
    add_routine(program, root);
    find_routines(program, is_inside);
    place_routines_in_time(program);
    return program;
}
