#include "plugin/tune/version.h"

#include "plugin/tune/scalar_loops.h"

enum { MOST_CHECKS = 64, ROWS_AHEAD = 3 };

static Value build_term(const Version *version, Scev term) {
    return scev_build(version->loop.flow, term, version->loop.block);
}

static Scev at_last(const StreamLoop *loop, AddRec progression) {
    FunctionAnalyses *flow = loop->flow;
    Scev last = scev_minus(flow, loop->iterations, scev_of_number(flow, 1));
    return scev_plus(flow, progression.start, scev_times(flow, progression.step, last));
}

static Scev start_of(const StreamLoop *loop, const Stream *stream, bool at_end) {
    AddRec address = {stream->start, scev_of_number(loop->flow, stream->step)};
    return at_end ? at_last(loop, address) : address.start;
}

/* From the end of one stream to the start of another. What both share cancels, so the check can
 * often leave the loops around. */
static Scev gap_between(const StreamLoop *loop, const Stream *below, const Stream *above) {
    FunctionAnalyses *flow = loop->flow;
    Scev end = scev_as_integer(flow, start_of(loop, below, below->step > 0));
    Scev start = scev_as_integer(flow, start_of(loop, above, above->step < 0));
    return scev_plus(flow, scev_minus(flow, start, end),
                     scev_of_number(flow, above->low - below->high));
}

static bool may_collide(const StreamLoop *loop, const Stream *a, const Stream *b) {
    if (a->is_written || b->is_written)
        vec_each (first, &a->members)
            vec_each (second, &b->members)
                if (bridge_may_ever_overlap(loop->flow, first->instruction, second->instruction))
                    return true;
    return false;
}

static bool check_apart(Version *version, const Stream *a, const Stream *b) {
    Builder builder = version->builder;
    Value gaps[] = {build_term(version, gap_between(&version->loop, a, b)),
                    build_term(version, gap_between(&version->loop, b, a))};
    if (!gaps[0] || !gaps[1])
        return false;
    position_before(builder, LLVMGetBasicBlockTerminator(version->loop.preheader));
    Value both_negative = LLVMBuildAnd(builder, gaps[0], gaps[1], "");
    Value is_apart =
        LLVMBuildICmp(builder, LLVMIntSGE, both_negative, LLVMConstNull(LLVMTypeOf(gaps[0])), "");
    version->are_apart = LLVMBuildAnd(builder, version->are_apart, is_apart, "");
    return true;
}

static bool build_checks(Version *version) {
    const StreamLoop *loop = &version->loop;
    unsigned checks = 0;
    version->are_apart = constant_true(version->unit->context);
    vec_each (a, &loop->streams)
        for (const Stream *b = loop->streams.at; b != a; b++)
            if (may_collide(loop, a, b) && (++checks > MOST_CHECKS || !check_apart(version, a, b)))
                return false;
    return true;
}

static bool build_starts(Version *version) {
    const StreamLoop *loop = &version->loop;
    Arena *arena = version->unit->arena;
    version->courses = arena_array(arena, Course, loop->streams.count);
    for (unsigned i = 0; i < loop->streams.count; i++) {
        const Stream *stream = &loop->streams.at[i];
        Course *course = &version->courses[i];
        *course =
            (Course){.stream = stream,
                     .step = version->is_turned ? -stream->step : stream->step,
                     .start = build_term(version, start_of(loop, stream, version->is_turned))};
        vec_each (member, &stream->members) {
            map_set(arena, &version->course_of, member->instruction, course);
            map_set(arena, &version->member_of, member->instruction, member);
        }
        if (!course->start || (stream->is_stencil && course->step < 0))
            return false;
    }
    return true;
}

static bool is_first_of_its_array(const StreamLoop *loop, const Stream *stream) {
    for (const Stream *other = loop->streams.at; other != stream; other++)
        if (scev_minus(loop->flow, other->start, stream->start))
            return false;
    return true;
}

/* The processor foresees no zigzag of rows that are read upwards, from the last to the first. */
static void look_ahead(Version *version, Course *course) {
    const StreamLoop *loop = &version->loop;
    FunctionAnalyses *flow = loop->flow;
    Block outer = bridge_loop_header(flow, loop->preheader);
    if (!outer || !version->is_turned || course->step <= 0 || course->stream->is_written ||
        !is_first_of_its_array(loop, course->stream))
        return;
    Scev start = start_of(loop, course->stream, true);
    Scev row = scev_add_rec(flow, start, outer).step;
    if (row && row != scev_of_number(flow, 0))
        course->ahead =
            build_term(version, scev_plus(flow, start,
                                          scev_times(flow, row, scev_of_number(flow, ROWS_AHEAD))));
}

static bool build_counter_bounds(Version *version, Value phi) {
    const StreamLoop *loop = &version->loop;
    FunctionAnalyses *flow = loop->flow;
    AddRec counter = scev_add_rec(flow, scev_of(flow, phi), loop->block);
    Scev direction = scev_of_number(flow, version->is_turned ? -1 : 1);
    Value first = build_term(version, version->is_turned ? at_last(loop, counter) : counter.start);
    Value step = build_term(version, scev_times(flow, counter.step, direction));
    map_set(version->unit->arena, &version->first_of, phi, first);
    map_set(version->unit->arena, &version->step_of, phi, step);
    return first && step;
}

bool prepare_version(Version *version, FunctionAnalyses *flow, Block block) {
    const StreamLoop *loop = &version->loop;
    if (!find_streams(version->unit, flow, block, &version->loop))
        return false;
    int downwards = 0;
    bool has_stencil = false;
    vec_each (stream, &loop->streams) {
        downwards += (stream->step < 0) - (stream->step > 0);
        has_stencil |= stream->is_stencil;
    }
    int64_t iterations = FEWEST_VECTOR_ITERATIONS;
    scev_is_number(loop->iterations, &iterations);
    version->is_turned = downwards > 0;
    if (!(version->is_turned || has_stencil) || iterations < FEWEST_VECTOR_ITERATIONS)
        return false;
    vec_each (phi, &loop->counters)
        if (!build_counter_bounds(version, *phi))
            return false;
    version->iterations = build_term(version, loop->iterations);
    if (!version->iterations || !build_starts(version) || !build_checks(version))
        return false;
    for (unsigned i = 0; i < loop->streams.count; i++)
        look_ahead(version, &version->courses[i]);
    return true;
}
