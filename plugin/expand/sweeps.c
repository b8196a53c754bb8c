#include "plugin/expand/sweeps.h"

/* Wider chunks share more of the primal, but idle more where the count turns out small. */
enum { GOOD_WIDTH = 8, WIDTH_FOR_KNOWN_COUNT = 32 };

/* The sweeps of one mode. Under `inout`, dx and dy are the same. */
typedef struct {
    const Jacobian *jacobian;
    bool is_forward, has_one_chunk;
    unsigned width;
    Value directions;
    Shadow dx, dy;
} Sweeps;

/* Shadows. */

Value add_layout_flag(const Jacobian *jacobian) {
    Type truth = LLVMInt1TypeInContext(jacobian->expansion->context);
    Value flag = LLVMAddGlobal(builder_module(jacobian->builder), truth, "ad.interleaved");
    LLVMSetLinkage(flag, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(flag, true);
    LLVMSetInitializer(flag, LLVMConstNull(truth));
    return flag;
}

Value load_layout_flag(const Jacobian *jacobian, Value flag) {
    return LLVMBuildLoad2(jacobian->builder, LLVMGlobalGetValueType(flag), flag, "");
}

static Shadow reserve_shadow(const Jacobian *jacobian, Array primal, unsigned width) {
    Builder builder = jacobian->builder;
    Value flag = add_layout_flag(jacobian);
    Value one = constant(jacobian, 1), is_set = load_layout_flag(jacobian, flag);
    Array array = reserve_array(jacobian->expansion, primal, width);
    return (Shadow){array, LLVMBuildSelect(builder, is_set, constant(jacobian, width), one, ""),
                    LLVMBuildSelect(builder, is_set, one, array.spacing, ""), flag};
}

static void draft_shadowed_group(Draft *draft, const Group *group, const Shadow *shadow,
                                 unsigned width) {
    const Expansion *expansion = draft->expansion;
    if (has_contexts(expansion->request)) {
        Value shadows[WIDEST] = {0}, bytes = spacing_bytes(expansion, shadow->array);
        for (unsigned lane = 0; lane < width; lane++)
            shadows[lane] = lane ? build_offset(expansion->builder, shadows[lane - 1], bytes)
                                 : shadow->array.start;
        draft_by_address(draft, group, given(expansion, group->value), shadows, width,
                         array_length(expansion, shadow->array));
        return;
    }
    draft_word(draft, "dupv?", group->suffixes);
    draft_operand(draft, spacing_bytes(expansion, shadow->array));
    draft_operand(draft, given(draft->expansion, group->value));
    draft_operand(draft, shadow->array.start);
    draft_operand(draft, shadow->is_interleaved);
}

/* Chunks. */

unsigned widest_chunk(const Request *request, Value directions) {
    if (request->has_width)
        return request->width;
    return LLVMIsAConstantInt(directions) ? WIDTH_FOR_KNOWN_COUNT : GOOD_WIDTH;
}

bool fits_one_chunk(const Request *request, Value directions) {
    int64_t count = 0;
    return constant_integer(directions, &count) && count <= widest_chunk(request, directions);
}

/* A known count is shared evenly among the fewest chunks, so that few lanes are idle. */
static unsigned chunk_width(const Request *request, Value directions) {
    int64_t count = 0, widest = widest_chunk(request, directions);
    if (!constant_integer(directions, &count))
        return (unsigned)widest;
    return count <= 1 ? 1 : (unsigned)((count - 1) / ((count - 1) / widest + 1) + 1);
}

/* An empty Jacobian has none, and gets one idle sweep for the function's effects. */
static Value count_directions(const Jacobian *jacobian, Array seeded, Array collected) {
    Value is_empty =
        LLVMBuildIsNull(jacobian->builder, array_length(jacobian->expansion, collected), "");
    return LLVMBuildSelect(jacobian->builder, is_empty, constant(jacobian, 0), seeded.count, "");
}

static Sweeps open_sweeps(const Jacobian *jacobian, bool is_forward) {
    Array seeded = is_forward ? jacobian->x : jacobian->y;
    Sweeps sweeps = {.jacobian = jacobian,
                     .is_forward = is_forward,
                     .has_one_chunk = fits_one_chunk(jacobian->request, seeded.count),
                     .width = chunk_width(jacobian->request, seeded.count),
                     .directions = seeded.count};
    if (!sweeps.has_one_chunk)
        sweeps.directions =
            count_directions(jacobian, seeded, is_forward ? jacobian->y : jacobian->x);
    sweeps.dx = reserve_shadow(jacobian, jacobian->x, sweeps.width);
    sweeps.dy =
        is_in_place(jacobian) ? sweeps.dx : reserve_shadow(jacobian, jacobian->y, sweeps.width);
    return sweeps;
}

static void close_sweeps(const Sweeps *sweeps) {
    release_array(sweeps->jacobian->expansion, sweeps->dx.array);
    if (!is_in_place(sweeps->jacobian))
        release_array(sweeps->jacobian->expansion, sweeps->dy.array);
}

typedef struct {
    Value first, count; /* of its directions */
} Chunk;

static Chunk first_chunk(const Sweeps *sweeps) {
    const Jacobian *jacobian = sweeps->jacobian;
    Builder builder = jacobian->builder;
    Value zero = constant(jacobian, 0), width = constant(jacobian, sweeps->width);
    if (sweeps->has_one_chunk)
        return (Chunk){zero, sweeps->directions};
    Block before = LLVMGetInsertBlock(builder), loop = new_block(jacobian);
    LLVMBuildBr(builder, loop);
    LLVMPositionBuilderAtEnd(builder, loop);
    Value first = LLVMBuildPhi(builder, LLVMTypeOf(zero), "");
    LLVMAddIncoming(first, &zero, &before, 1);
    Value left = LLVMBuildSub(builder, sweeps->directions, first, "");
    Value is_short = LLVMBuildICmp(builder, LLVMIntSLT, left, width, "");
    return (Chunk){first, LLVMBuildSelect(builder, is_short, left, width, "")};
}

/* Closes the loop. Returns the jump that is taken between two chunks, if there is one. */
static Value next_chunk(const Sweeps *sweeps, Chunk chunk) {
    const Jacobian *jacobian = sweeps->jacobian;
    Builder builder = jacobian->builder;
    if (sweeps->has_one_chunk)
        return NULL;
    Block between = new_block(jacobian), done = new_block(jacobian);
    Value next = LLVMBuildAdd(builder, chunk.first, constant(jacobian, sweeps->width), "");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSLT, next, sweeps->directions, ""),
                    between, done);
    LLVMPositionBuilderAtEnd(builder, between);
    Value jump = LLVMBuildBr(builder, block_of(chunk.first));
    LLVMAddIncoming(chunk.first, &next, &between, 1);
    LLVMPositionBuilderAtEnd(builder, done);
    return jump;
}

static void seed(const Sweeps *sweeps, Chunk chunk) {
    const Expansion *expansion = sweeps->jacobian->expansion;
    Shadow seeded = sweeps->is_forward ? sweeps->dx : sweeps->dy;
    clear_array(expansion, sweeps->dx.array, sweeps->width);
    if (!is_in_place(sweeps->jacobian))
        clear_array(expansion, sweeps->dy.array, sweeps->width);
    call_helper(expansion,
                arena_format(expansion->arena, "__ad_run_seed_%s", c_name_of(seeded.array.element)),
                (Value[]){seeded.array.start, seeded.element_stride, seeded.direction_stride,
                          seeded.array.batch, seeded.array.count, chunk.first, chunk.count});
}

static void collect(const Sweeps *sweeps, Chunk chunk) {
    const Jacobian *jacobian = sweeps->jacobian;
    Builder builder = jacobian->builder;
    Shadow shadow = sweeps->is_forward ? sweeps->dy : sweeps->dx;
    Array array = shadow.array;
    Matrices to = jacobian->into, from = {.start = array.start, .element = array.element};
    Value skipped = LLVMBuildMul(builder, chunk.first,
                                 sweeps->is_forward ? to.strides.column : to.strides.row, "");
    to.start = LLVMBuildGEP2(builder, to.element, to.start, &skipped, 1, "");
    Value sample = LLVMBuildMul(builder, array.count, shadow.element_stride, "");
    if (sweeps->is_forward) {
        from.strides = (Strides){sample, shadow.element_stride, shadow.direction_stride};
        copy_matrices(jacobian->expansion, to, from, array.batch, array.count, chunk.count);
    } else {
        from.strides = (Strides){sample, shadow.direction_stride, shadow.element_stride};
        copy_matrices(jacobian->expansion, to, from, array.batch, chunk.count, array.count);
    }
}

/* The requests. */

static Draft open_request(const Sweeps *sweeps, const char *mode) {
    Draft draft =
        draft_open(sweeps->jacobian->expansion, sweeps->jacobian->request->function, mode);
    draft_width(&draft, sweeps->width);
    return draft;
}

void pass_primal(Draft *draft) {
    const Request *request = draft->expansion->request;
    if (!request->primal)
        return;
    draft_word(draft, "primal", "");
    draft_operand(draft, operand(request->call, request->primal));
}

void ignore_result(Draft *draft, unsigned width) {
    Type result = result_type(draft->expansion->request->function);
    if (!is_float(result))
        return;
    draft_word(draft, "seed", "");
    for (unsigned lane = 0; lane < width; lane++)
        draft_operand(draft, LLVMConstNull(result));
}

Value finish_sweep(const Jacobian *jacobian, Draft *draft, const Shadow *dx, const Shadow *dy,
                   unsigned width) {
    const Request *request = jacobian->request;
    const Value *operands = operands_of(draft->expansion->arena, request->call);
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++) {
        const Group *group = &request->groups[i];
        if (group == request->input || group == request->output)
            draft_shadowed_group(draft, group, group == request->input ? dx : dy, width);
        else
            draft_plain_group(draft, group, operands);
    }
    if (request->input->is_reached)
        draft_shadowed_group(draft, request->input, dx, width);
    if (request->output->is_reached && request->output != request->input)
        draft_shadowed_group(draft, request->output, dy, width);
    return draft_finish(draft);
}

static Value finish_request(const Sweeps *sweeps, Draft *draft) {
    return finish_sweep(sweeps->jacobian, draft, &sweeps->dx, &sweeps->dy, sweeps->width);
}

/* All sweeps but the last put the state back. */
static void pass_undo(const Sweeps *sweeps, Draft *draft, Chunk chunk) {
    Builder builder = sweeps->jacobian->builder;
    Changes changes = draft->expansion->changes;
    if (sweeps->has_one_chunk || !changes.of_state || changes.are_lasting)
        return;
    Value end = LLVMBuildAdd(builder, chunk.first, chunk.count, "");
    draft_word(draft, "undo", "");
    draft_operand(draft, LLVMBuildICmp(builder, LLVMIntSLT, end, sweeps->directions, ""));
}

/* Runs the function, and in backward mode its adjoint right after. */
static void sweep_whole(const Sweeps *sweeps, Chunk chunk) {
    seed(sweeps, chunk);
    Draft draft = open_request(sweeps, sweeps->is_forward ? "forward" : "reverse");
    pass_primal(&draft);
    if (sweeps->is_forward)
        pass_undo(sweeps, &draft, chunk);
    else
        ignore_result(&draft, sweeps->width);
    finish_request(sweeps, &draft);
    collect(sweeps, chunk);
}

/* Forward mode. */

typedef struct {
    Value home;
    Array copy;
} Saved;

/* Saves nothing if one sweep turns out to be enough. */
static Saved save(const Sweeps *sweeps, Array array) {
    const Jacobian *jacobian = sweeps->jacobian;
    Value repeats = LLVMBuildICmp(jacobian->builder, LLVMIntSGT, sweeps->directions,
                                  constant(jacobian, sweeps->width), "");
    array.batch =
        LLVMBuildSelect(jacobian->builder, repeats, array.batch, constant(jacobian, 0), "");
    Array copy = reserve_array(jacobian->expansion, array, 1);
    copy_array(jacobian->expansion, copy.start, array);
    return (Saved){array.start, copy};
}

static Array scratch_bytes(const Expansion *expansion, const Group *group) {
    return (Array){.start = given(expansion, group->value),
                   .batch = constant_i64(expansion->context, 1),
                   .count = given_count(expansion, group->bytes),
                   .element = LLVMInt8TypeInContext(expansion->context)};
}

Arrays arrays_to_restore(const Jacobian *jacobian, bool with_output) {
    const Expansion *expansion = jacobian->expansion;
    const Request *request = jacobian->request;
    Arrays arrays = {0};
    if (with_output)
        vec_push(expansion->arena, &arrays, jacobian->y);
    /* An input that is only read must not be restored: it may be read-only, or shared by threads. */
    if (expansion->changes.of_input)
        vec_push(expansion->arena, &arrays, jacobian->x);
    for (unsigned i = 0; i < LLVMCountParams(request->function); i++)
        if (expansion->changes.of_scratch && request->groups[i].kind == GROUP_SCRATCH)
            vec_push(expansion->arena, &arrays, scratch_bytes(expansion, &request->groups[i]));
    return arrays;
}

static void sweep_forward_in_chunks(const Sweeps *sweeps) {
    const Jacobian *jacobian = sweeps->jacobian;
    const Expansion *expansion = jacobian->expansion;
    Arrays changed = arrays_to_restore(jacobian, true);
    VEC(Saved) saved = {0};
    vec_each (array, &changed)
        vec_push(expansion->arena, &saved, save(sweeps, *array));
    Chunk chunk = first_chunk(sweeps);
    sweep_whole(sweeps, chunk);
    Value between = next_chunk(sweeps, chunk);
    Block done = LLVMGetInsertBlock(jacobian->builder);
    position_before(jacobian->builder, between);
    vec_each (array, &saved)
        copy_array(expansion, array->home, array->copy);
    LLVMPositionBuilderAtEnd(jacobian->builder, done);
    vec_each (array, &saved)
        release_array(expansion, array->copy);
}

/* Backward mode. */

static void sweep_backward_in_chunks(const Sweeps *sweeps) {
    const Jacobian *jacobian = sweeps->jacobian;
    Draft first_half = open_request(sweeps, "augment unchanged");
    pass_primal(&first_half);
    Value tape = finish_request(sweeps, &first_half);

    Chunk chunk = first_chunk(sweeps);
    seed(sweeps, chunk);
    Draft second_half = open_request(sweeps, "adjoint unchanged keep");
    draft_operand(&second_half, tape);
    ignore_result(&second_half, sweeps->width);
    finish_request(sweeps, &second_half);
    collect(sweeps, chunk);
    next_chunk(sweeps, chunk);
    call_helper(jacobian->expansion, "__ad_discard", &tape);
}

void build_sweeps(const Jacobian *jacobian, bool is_forward) {
    Sweeps sweeps = open_sweeps(jacobian, is_forward);
    if (sweeps.has_one_chunk)
        sweep_whole(&sweeps, first_chunk(&sweeps));
    else
        (is_forward ? sweep_forward_in_chunks : sweep_backward_in_chunks)(&sweeps);
    close_sweeps(&sweeps);
}
