/* A loop that reads what its last iteration has written, as a substitution does, runs at the speed of that chain.
 * LLVM could pass the value on in a register, were it sure that no other array is the same. So the loop gets a
 * version in which that is promised, behind a check. */
#include "plugin/tune/tune.h"

#include "access/dependences.h"
#include "access/loops.h"
#include "ir/diagnostics.h"
#include "ir/metadata.h"
#include "plugin/tune/scalar_loops.h"

enum { LONGEST_LOOP = 200 };

typedef struct {
    CountedLoop loop;
    Proviso proviso;
    VEC(Values) arrays; /* the accesses at constant distances from each other */
    Value are_apart;
} Recurrence;

static void add_to_array(Arena *arena, FunctionAnalyses *flow, Recurrence *recurrence,
                         Value access) {
    Scev address = scev_of(flow, accessed_pointer(access));
    vec_each (array, &recurrence->arrays)
        if (scev_is_number(scev_minus(flow, address, scev_of(flow, accessed_pointer(array->at[0]))),
                           &(int64_t){0})) {
            vec_push(arena, array, access);
            return;
        }
    vec_push(arena, &recurrence->arrays, (Values){0});
    vec_push(arena, &vec_last(&recurrence->arrays), access);
}

static bool assume_arrays_apart(Proviso *proviso, const Values *a, const Values *b) {
    vec_each (first, a)
        vec_each (second, b)
            if ((LLVMIsAStoreInst(*first) || LLVMIsAStoreInst(*second)) &&
                !assume_apart(proviso, touch_of(*first), touch_of(*second)))
                return false;
    return true;
}

static bool find_recurrence(Arena *arena, FunctionAnalyses *flow, Block block,
                            Recurrence *recurrence) {
    *recurrence = (Recurrence){.proviso = {.arena = arena, .flow = flow, .header = block}};
    if (!recurs_through_memory(flow, block) ||
        !find_counted_loop(arena, flow, block, &recurrence->loop))
        return false;
    unsigned length = 0;
    each_instruction_in (instruction, block) {
        if (++length > LONGEST_LOOP)
            return false;
        if (is_load_or_store(instruction))
            add_to_array(arena, flow, recurrence, instruction);
    }
    vec_each (a, &recurrence->arrays)
        for (const Values *b = recurrence->arrays.at; b != a; b++)
            if (!assume_arrays_apart(&recurrence->proviso, a, b))
                return false;
    return recurrence->proviso.checks.count > 0;
}

void separate_recurrences(Unit *unit, Value function) {
    Blocks loops = loops_of_one_block(unit->arena, function);
    FunctionAnalyses *flow = analyses_create(function);
    VEC(Recurrence) found = {0};
    Recurrence next;
    vec_each (block, &loops)
        if (find_recurrence(unit->arena, flow, *block, &next))
            vec_push(unit->arena, &found, next);
    vec_each (recurrence, &found)
        recurrence->are_apart = build_proviso(unit->builder, &recurrence->proviso);
    analyses_dispose(flow);
    vec_each (recurrence, &found) {
        remark(unit, first_non_phi(recurrence->loop.header),
               "passes on in a register what this loop stores for its next iteration, if its "
               "arrays lie apart");
        bridge_add_fallback_loop(recurrence->loop.header, recurrence->are_apart, keep_loop_small);
        position_before(unit->builder, LLVMGetBasicBlockTerminator(recurrence->loop.preheader));
        promise_apart(unit->arena, unit->builder, recurrence->arrays.at, recurrence->arrays.count);
    }
    if (found.count)
        run_passes(function, "gvn,dse");
}
