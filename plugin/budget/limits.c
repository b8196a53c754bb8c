/* What cannot be run again. */
#include "plugin/budget/reruns.h"

#include "rules/cuda.h"
#include "rules/described.h"
#include "typeanalysis/threads.h"

static void check_rule(Reruns *reruns, Value call) {
    const Derivation *derivation = reruns->derivation;
    for (unsigned i = 0; i < operand_count(call); i++) {
        const Cells *read = &access_of(derivation->types, call)->of_argument[i].read;
        const Cells *written = &access_of(derivation->types, call)->of_argument[i].written;
        if ((outlives_step(reruns, written) && !has_known_extent(reruns, call, i, written)) ||
            (may_change_before_rerun(reruns, read) && !has_known_extent(reruns, call, i, read)))
            refuse_rerun(reruns, call,
                         arena_format(derivation->arena,
                                      "its rule does not say how much it touches of argument %u",
                                      i + 1),
                         "pass a local array, or use AD_LIBRARY_RULE with an extent");
    }
    Value contact = effects_of_rule(derivation, call).contact;
    if (contact)
        refuse_rerun(reruns, call,
                     arena_format(derivation->arena, "its rule would call '%s' again",
                                  source_name(derivation->arena, callee_of(contact))),
                     "make that call outside the function that has the rule");
}

static bool touches_variable_of_device(const TypeFacts *types, Value call) {
    const Access *access = access_of(types, call);
    for (unsigned i = 0; i < 2; i++)
        vec_each (cell, i ? &access->read : &access->written)
            if ((*cell)->object == types->foreign)
                return true;
    return false;
}

/* A checkpoint holds memory and the current device, and nothing else that CUDA keeps. */
static void check_cuda_call(Reruns *reruns, Value call) {
    const TypeFacts *types = reruns->derivation->types;
    if (!reruns->step)
        refuse_rerun(reruns, call, "it keeps no copy of device memory", "use ad_budget");
    else if (is_concurrent(types, call))
        refuse_rerun(reruns, call, "threads make this call of CUDA",
                     "call it outside the parallel region");
    else if (calls_function(call,
                            "cublasSet* cudaEventDestroy cudnnDerive* cudnnDestroy* cudnnSet*"))
        refuse_rerun(reruns, call, "a checkpoint does not hold handles, descriptors and events",
                     "set them up before the entry call, and destroy them after it");
    else if (calls_function(call, "__ad_cuda_copy __ad_cuda_fill") &&
             touches_variable_of_device(types, call))
        refuse_rerun(reruns, call, "a checkpoint does not hold this variable of the device",
                     "set it before the entry call, or pass the value to the kernels");
    else if (is_cuda_memory_call(call) && set_has(&reruns->replayed, call))
        refuse_rerun(reruns, call,
                     "it reads memory that a call without a derivative may have written",
                     "let the plugin see that function, or copy before the entry call");
    else if (calls_function(call, "cudaLaunch*"))
        refuse_rerun(reruns, call, "nothing tells what this kernel writes",
                     "write AD_KERNEL(name); after its definition");
}

static void check_call(Reruns *reruns, Value call) {
    const TypeFacts *types = reruns->derivation->types;
    Traits traits = describe_callee(types->program, call)->traits;
    if (traits & TRAIT_SETS_ROUNDING)
        refuse_rerun(reruns, call, "a checkpoint does not hold the rounding mode",
                     "set it before the entry call");
    else if (traits & TRAIT_CUDA || is_ruled_on_device(call))
        check_cuda_call(reruns, call);
    else if (call == types->orphan)
        refuse_rerun(reruns, call, "this directive binds to the team that makes the entry call",
                     "start the parallel region inside the step");
    else if (is_remote_call(call) &&
             !LLVMIsNull(operand(call, (unsigned)supplied_argument(call, "part"))))
        refuse_rerun(reruns, call, "an inner derivative sends messages",
                     "differentiate once, or keep the communication out of the inner function");
    else if (call_kind(call) == CALL_RULED && !(traits & TRAIT_FIRST_RUN) &&
             !is_mpi_call(types->program, call))
        check_rule(reruns, call);
}

static bool reaches(const Targets *targets, ObjectKind kind) {
    vec_each (target, targets)
        if (target->object->kind == kind)
            return true;
    return false;
}

static void check_objects(Reruns *reruns, Value instruction, const Cells *cells) {
    bool is_split = reruns->derivation->request->mode == MODE_AUGMENT;
    vec_each (cell, cells) {
        const Object *object = (*cell)->object;
        if (is_split && object->kind == OBJECT_OUTSIDE && object->is_private) {
            refuse_rerun(reruns, instruction,
                         "a struct that is passed or returned by value is gone before __ad_reverse",
                         "pass a pointer to it");
            return;
        }
        /* The shadow of a named global is found through a variable of the thread's. */
        if (is_split && object->kind == OBJECT_GLOBAL &&
            (LLVMIsThreadLocal(object->origin) || caller_sees_shadow(object))) {
            refuse_rerun(reruns, instruction,
                         "in split mode, this global or its shadow may be another one by then",
                         "pass a pointer to it, in place of using it by name");
            return;
        }
        if (object->kind == OBJECT_HEAP &&
            has_trait(reruns->derivation->program, object->origin, TRAIT_TAPE) &&
            !is_transient(reruns, object)) {
            refuse_rerun(reruns, instruction, "it uses the tape of an inner derivative",
                         "mark the function that makes the inner entry call instead");
            return;
        }
    }
}

static void check_instruction(Reruns *reruns, Value instruction) {
    const Derivation *derivation = reruns->derivation;
    const Access *access = access_of(derivation->types, instruction);
    if (LLVMIsACallInst(instruction) && !called_routine(derivation->program, instruction))
        check_call(reruns, instruction);
    check_objects(reruns, instruction, access->written.count ? &access->written : &access->read);
    if (has_trait(derivation->program, instruction, TRAIT_OPENS_TAPE) &&
        reaches(targets_of(derivation->types, operand(instruction, 0)), OBJECT_HEAP))
        refuse_rerun(reruns, instruction, "a checkpoint does not hold the tape of __ad_augment",
                     "use __ad_autodiff for the inner derivative");
}

/* A marked call has no checkpoints that could account for memory that outlives it. */

static void refuse_allocations(Reruns *reruns, const Targets *targets, Set *refused) {
    vec_each (target, targets) {
        const Object *object = target->object;
        if (object->kind == OBJECT_HEAP && is_transient(reruns, object) &&
            set_add(reruns->derivation->arena, refused, object))
            refuse_rerun(reruns, object->origin, "this allocation outlives the call",
                         "allocate it in the caller, or use ad_budget");
    }
}

static void check_free(Reruns *reruns, Value call, Value pointer) {
    vec_each (target, targets_of(reruns->derivation->types, pointer))
        if (!is_transient(reruns, target->object) && !set_has(&reruns->skipped, call)) {
            refuse_rerun(reruns, call, "it frees memory that was there before the call",
                         "free it in the caller, or use ad_budget");
            return;
        }
}

static void check_marked_heap(Reruns *reruns) {
    const TypeFacts *types = reruns->derivation->types;
    Set refused = {0};
    vec_each (cell, &types->memory.cells)
        if (!is_transient(reruns, (*cell)->object))
            refuse_allocations(reruns, &(*cell)->content.targets, &refused);
    vec_each (body, &reruns->marked)
        if (returned_value((*body)->routine))
            refuse_allocations(reruns, targets_of(types, returned_value((*body)->routine)),
                               &refused);
    vec_each (body, &reruns->bodies)
        vec_each (call, &(*body)->routine->instructions)
            if (operation_of(types->program, *call) == OPERATION_FREE)
                check_free(reruns, *call, heap_operand(types->program, *call));
}

static void refuse_loose_tasks(Reruns *reruns, const Routine *routine, Set *seen) {
    if (!set_add(reruns->derivation->arena, seen, routine))
        return;
    vec_each (call, &routine->instructions) {
        const Routine *callee = called_routine(reruns->derivation->program, *call);
        if (is_task_call(*call))
            refuse_rerun(reruns, *call, "this task may outlive its step",
                         "start the parallel region inside the step");
        else if (callee && !is_team_call(*call))
            refuse_loose_tasks(reruns, callee, seen);
    }
}

void find_rerun_limits(Reruns *reruns) {
    vec_each (body, &reruns->bodies)
        vec_each (instruction, &(*body)->routine->instructions)
            check_instruction(reruns, *instruction);
    if (reruns->step)
        refuse_loose_tasks(reruns, reruns->step->routine, &(Set){0});
    else
        check_marked_heap(reruns);
}
