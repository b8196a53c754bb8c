/* The hooks of OpenMP. regions.h and threads.h say what they do. */
#include "plugin/openmp/regions.h"
#include "plugin/openmp/threads.h"

extern const Feature openmp_feature;

Threads *threads_of(const Derivation *derivation) { return state_of(derivation, &openmp_feature); }

static void measure_and_order(Derivation *derivation) {
    each_sweep (sweep, derivation)
        measure_shared_reads(sweep);
    record_turns(derivation);
}

static void join_or_order(Derivation *derivation) {
    (is_reverse(derivation) ? place_joins : record_turns)(derivation);
}

static void close_module(Session *session) {
    lower_team_calls(session);
    spell_out_private_sums(session);
}

const Feature openmp_feature = {
    .state_bytes = sizeof(Threads),
    .after = {[STAGE_ANALYSE] = find_turns,
              [STAGE_SURVEY] = find_team_limits,
              [STAGE_DECLARE] = join_or_order,
              [STAGE_COUNT] = measure_and_order},
    .close_module = close_module,
    .refuse = directive_problem,
    .lower = lower_directives,
    .import = import_regions,
    .simplify = pass_variables_by_value,
    .call = build_team_call,
    .is_shared_read = is_read_by_team,
    .add_shared = add_to_private_sum,
    .transpose = transpose_in_turn,
    .reach_loop = open_or_merge_sums,
};
