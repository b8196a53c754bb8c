/* The adjoint of a loop runs downwards, and that of a stencil adds to neighbouring elements, so that
 * each iteration waits for the one before. If a check before the loop finds its streams apart, a
 * second version runs: upwards, with the promise that they are, and with what is due to a neighbour
 * carried along until the loop gets there. Each element is then added to once. */
#include "plugin/tune/tune.h"

#include "access/dependences.h"
#include "access/loops.h"
#include "access/streams.h"
#include "ir/diagnostics.h"
#include "ir/metadata.h"
#include "plugin/tune/scalar_loops.h"

#include <llvm-c/DebugInfo.h>

enum { ROWS_AHEAD = 3 };

/* A stream in the new version. */
typedef struct {
    const Stream *stream;
    int64_t step;
    Value start;
    Value ahead; /* where it will start a few rows on, if that is worth a prefetch */
    Value due[2 * WIDEST_STENCIL + 1]; /* of a stencil: what an iteration adds to each element */
} Course;

typedef struct {
    StreamLoop loop;
    Unit *unit;
    Runtime *runtime;
    Builder builder;
    bool is_turned; /* it runs from the last iteration to the first */
    Course *courses;
    Map course_of, member_of; /* by access */
    Map first_of, step_of;    /* by counter */
    Value iterations, are_apart;

    Value index; /* this and the rest are filled as the loop is built */
    Map copy_of;
    Values *accesses; /* by course */
} Version;

/* Before any block is added, all that scalar evolution has to compute is built in the preheaders. */

static Value build_term(const Version *version, Scev term) {
    return scev_build(version->loop.flow, term, version->loop.block);
}

/* The processor foresees no zigzag of rows that are read upwards, from the last to the first. One
 * prefetch serves all streams of an array. */
static void look_ahead(Version *version, Course *course) {
    const StreamLoop *loop = &version->loop;
    FunctionAnalyses *flow = loop->flow;
    Block outer = bridge_loop_header(flow, loop->preheader);
    if (!outer || !version->is_turned || course->step <= 0 || course->stream->is_written)
        return;
    for (const Stream *other = loop->streams.at; other != course->stream; other++)
        if (scev_minus(flow, other->start, course->stream->start))
            return;
    Scev start = stream_start(loop, course->stream, true);
    Scev row = scev_add_rec(flow, start, outer).step;
    if (row && row != scev_of_number(flow, 0))
        course->ahead =
            build_term(version, scev_plus(flow, start,
                                          scev_times(flow, row, scev_of_number(flow, ROWS_AHEAD))));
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
                     .start = build_term(version, stream_start(loop, stream, version->is_turned))};
        vec_each (member, &stream->members) {
            map_set(arena, &version->course_of, member->instruction, course);
            map_set(arena, &version->member_of, member->instruction, member);
        }
        if (!course->start || (stream->is_stencil && course->step < 0))
            return false;
    }
    return true;
}

/* False if the loop gets no second version. */
static bool prepare_version(Version *version, FunctionAnalyses *flow, Block block) {
    const StreamLoop *loop = &version->loop;
    each_instruction_in (instruction, block)
        if (!LLVMIsAPHINode(instruction) && has_no_vector_form(instruction))
            return false;
    if (!find_streams(version->unit->arena, flow, block, &version->loop))
        return false;
    int downwards = 0;
    bool has_stencil = false;
    vec_each (stream, &loop->streams) {
        if (!is_vector_step(stream->members.at[0].instruction, stream->step))
            return false;
        downwards += (stream->step < 0) - (stream->step > 0);
        has_stencil |= stream->is_stencil;
    }
    int64_t iterations = FEWEST_VECTOR_ITERATIONS;
    scev_is_number(loop->iterations, &iterations);
    version->is_turned = downwards > 0;
    if (!(version->is_turned || has_stencil) || iterations < FEWEST_VECTOR_ITERATIONS)
        return false;
    Scev direction = scev_of_number(flow, version->is_turned ? -1 : 1);
    vec_each (phi, &loop->counters) {
        AddRec counter = scev_add_rec(flow, scev_of(flow, *phi), block);
        Value first = build_term(version, version->is_turned ? in_last_iteration(loop, counter)
                                                             : counter.start);
        Value step = build_term(version, scev_times(flow, counter.step, direction));
        if (!first || !step)
            return false;
        map_set(loop->arena, &version->first_of, *phi, first);
        map_set(loop->arena, &version->step_of, *phi, step);
    }
    version->iterations = build_term(version, loop->iterations);
    if (!version->iterations || !build_starts(version))
        return false;
    version->are_apart = build_streams_apart(version->builder, loop);
    for (unsigned i = 0; version->are_apart && i < loop->streams.count; i++)
        look_ahead(version, &version->courses[i]);
    return version->are_apart != NULL;
}

/* The second version. */

static Value build_access(Version *version, const Course *course, Value access, Value index,
                          int64_t offset) {
    Builder builder = version->builder;
    Context context = version->unit->context;
    Value moved = LLVMBuildNSWMul(builder, index, constant_i64(context, course->step), "");
    Value bytes = LLVMBuildNSWAdd(builder, moved, constant_i64(context, offset), "");
    Value address = build_offset(builder, course->start, bytes);
    Value copy = build_copy(version->unit->arena, builder, access, &version->copy_of);
    LLVMSetOperand(copy, LLVMIsAStoreInst(copy) ? 1 : 0, address);
    vec_push(version->unit->arena, &version->accesses[course - version->courses], copy);
    return copy;
}

static Value copy_of(const Version *version, Value value) {
    return copy_or_original(&version->copy_of, value);
}

static Value plus(const Version *version, Value a, Value b) {
    return a && b ? build_free_sum(version->builder, a, b) : a ? a : b;
}

/* A stencil's load gives zero, so that what would be stored is what is due. */
static void copy_access(Version *version, Course *course, Value access) {
    const Member *member = map_get(&version->member_of, access);
    if (!course->stream->is_stencil) {
        build_access(version, course, access, version->index, member->offset);
    } else if (LLVMIsALoadInst(access)) {
        map_set(version->unit->arena, &version->copy_of, access,
                LLVMConstReal(LLVMTypeOf(access), -0.0));
    } else if (set_has(&version->loop.additions, access)) {
        Value *due = &course->due[(member->offset - course->stream->low) / course->step];
        *due = plus(version, *due, copy_of(version, operand(access, 0)));
    }
}

static void copy_body(Version *version) {
    const StreamLoop *loop = &version->loop;
    Arena *arena = version->unit->arena;
    Builder builder = version->builder;
    vec_each (phi, &loop->sums)
        map_set(arena, &version->copy_of, *phi, LLVMBuildPhi(builder, LLVMTypeOf(*phi), ""));
    vec_each (phi, &loop->counters)
        map_set(arena, &version->copy_of, *phi,
                build_counter(builder, LLVMTypeOf(*phi), map_get(&version->first_of, *phi),
                              map_get(&version->step_of, *phi), version->index));
    each_instruction_in (instruction, loop->block) {
        if (LLVMIsAPHINode(instruction) || LLVMIsATerminatorInst(instruction))
            continue;
        LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction));
        Course *course = map_get(&version->course_of, instruction);
        if (course)
            copy_access(version, course, instruction);
        else
            build_copy(arena, builder, instruction, &version->copy_of);
    }
}

static unsigned lanes_of(const Course *course) {
    const Stream *stream = course->stream;
    return stream->is_stencil && course->step > 0
               ? (unsigned)((stream->high - stream->low) / course->step)
               : 0;
}

static void pay(Version *version, const Course *course, unsigned lane) {
    const Stream *stream = course->stream;
    int64_t offset = stream->low + lane * course->step;
    Value accesses[] = {stream->members.at[0].instruction, vec_last(&stream->members).instruction};
    for (unsigned i = 0; i < COUNT_OF(accesses); i++) {
        accesses[i] = build_access(version, course, accesses[i], version->index, offset);
        LLVMSetAlignment(accesses[i], 1);
    }
    Value sum = plus(version, accesses[0], course->due[lane]);
    LLVMSetOperand(accesses[1], 0, sum);
    bridge_move_before(sum, accesses[1]);
}

/* Each lane hands what it is due to the lane below, in the next iteration. */
static void hand_down(Version *version, Course *course, Block body) {
    Builder builder = version->builder;
    for (unsigned lane = lanes_of(course); lane-- > 1;) {
        Type type = LLVMTypeOf(course->due[lane]);
        LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(body));
        Value carried = LLVMBuildPhi(builder, type, "due");
        LLVMAddIncoming(carried, (Value[]){LLVMConstReal(type, -0.0), course->due[lane]},
                        (Block[]){version->loop.preheader, body}, 2);
        LLVMPositionBuilderAtEnd(builder, body);
        course->due[lane - 1] = plus(version, carried, course->due[lane - 1]);
    }
    if (lanes_of(course))
        pay(version, course, 0);
}

static void close_loop(Version *version, Block body, Block end) {
    Builder builder = version->builder;
    Context context = version->unit->context;
    Block ways[] = {version->loop.preheader, body};
    Value next = LLVMBuildNSWAdd(builder, version->index, constant_i64(context, 1), "");
    LLVMAddIncoming(version->index, (Value[]){constant_i64(context, 0), next}, ways, 2);
    vec_each (phi, &version->loop.sums) {
        Value values[] = {incoming_from(*phi, ways[0]),
                          copy_of(version, incoming_from(*phi, version->loop.block))};
        LLVMAddIncoming(copy_of(version, *phi), values, ways, 2);
    }
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, next, version->iterations, ""), end,
                    body);
}

static void rejoin(Version *version, Block end) {
    const StreamLoop *loop = &version->loop;
    LLVMPositionBuilderAtEnd(version->builder, end);
    for (unsigned i = 0; i < loop->streams.count; i++)
        for (unsigned lane = 1; lane < lanes_of(&version->courses[i]); lane++)
            pay(version, &version->courses[i], lane);
    LLVMBuildBr(version->builder, loop->exit);
    each_instruction_in (phi, loop->exit)
        if (LLVMIsAPHINode(phi))
            add_incoming(phi, copy_of(version, incoming_from(phi, loop->block)), end);
}

static void build_version(Version *version) {
    const StreamLoop *loop = &version->loop;
    Builder builder = version->builder;
    Context context = version->unit->context;
    Block body = LLVMInsertBasicBlockInContext(context, loop->block, "untangled");
    Block end = LLVMInsertBasicBlockInContext(context, loop->block, "");
    Value jump = LLVMGetBasicBlockTerminator(loop->preheader);
    if (!LLVMIsAConstant(version->are_apart))
        remark(
            version->unit, first_non_phi(loop->block),
            "checks at run time that the shadows of this loop lie apart, to vectorise its adjoint");
    position_before(builder, jump);
    for (const Course *course = version->courses; course < version->courses + loop->streams.count;
         course++)
        if (course->ahead) {
            Value bytes =
                LLVMBuildMul(builder, version->iterations, constant_i64(context, course->step), "");
            runtime_call(version->runtime, builder, "__ad_prefetch",
                         (Value[]){course->ahead, bytes});
        }
    weigh_branch(LLVMBuildCondBr(builder, version->are_apart, body, loop->block), 1000, 1);
    LLVMInstructionEraseFromParent(jump);
    keep_loop_small(LLVMGetBasicBlockTerminator(loop->block));

    LLVMPositionBuilderAtEnd(builder, body);
    version->index = LLVMBuildPhi(builder, LLVMTypeOf(version->iterations), "index");
    version->accesses = arena_array(version->unit->arena, Values, loop->streams.count);
    copy_body(version);
    for (unsigned i = 0; i < loop->streams.count; i++)
        hand_down(version, &version->courses[i], body);
    close_loop(version, body, end);
    rejoin(version, end);
    position_before(builder, LLVMGetBasicBlockTerminator(loop->preheader));
    promise_apart(version->unit->arena, builder, version->accesses, loop->streams.count);
}

void untangle_loops(Runtime *runtime, Value function) {
    Unit *unit = runtime->unit;
    Blocks loops = loops_of_one_block(unit->arena, function);
    VEC(Version *) versions = {0};
    FunctionAnalyses *flow = analyses_create(function);
    vec_each (block, &loops) {
        Version *version = arena_new(unit->arena, Version);
        *version = (Version){.unit = unit, .runtime = runtime, .builder = unit->builder};
        if (prepare_version(version, flow, *block))
            vec_push(unit->arena, &versions, version);
    }
    analyses_dispose(flow);
    vec_each (version, &versions)
        build_version(*version);
    if (versions.count)
        run_passes(function, "adce");
}
