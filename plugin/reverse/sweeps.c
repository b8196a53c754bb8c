/* The stages of reverse mode, each as a loop over the functions that have a reverse sweep. */
#include "plugin/reverse/sweep.h"

void open_sweeps(Derivation *derivation) {
    derivation->overwrites = arena_new(derivation->arena, Overwrites);
    *derivation->overwrites = overwrites_open(derivation->types, pause_of(derivation->request));
    vec_each (body, &derivation->bodies)
        if ((*body)->has_reverse_sweep)
            (*body)->sweep = sweep_open(derivation, *body);
}

void transpose_sweeps(Derivation *derivation) {
    each_sweep (sweep, derivation)
        build_reverse_blocks(sweep);
}

void plan_sweeps(Derivation *derivation) {
    each_sweep (sweep, derivation)
        plan_sweep(sweep);
}

void print_plans(const Derivation *derivation) {
    each_sweep (sweep, derivation)
        print_plan(sweep);
}

void tape_sweeps(Derivation *derivation) {
    each_sweep (sweep, derivation) {
        lay_out_tape(sweep);
        explain_plan(sweep);
        rematerialize_values(sweep);
    }
}

void close_sweeps(Derivation *derivation) {
    vec_each (body, &derivation->bodies)
        postpone_frees(derivation, *body);
    each_sweep (sweep, derivation) {
        join_eager_loops(sweep);
        LLVMDisposeBuilder(sweep->builder);
    }
    overwrites_close(derivation->overwrites);
}
