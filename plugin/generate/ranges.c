/* Copies and fills. Forward mode does to the shadow what is done to the memory. Reverse mode takes
 * the range apart into runs: pointers move in the forward sweep, and adjoints move back in the
 * reverse sweep. Between collapsed memory it needs no runs: see untyped.h.
 * Where a pointer turns out constant, the size is made zero. */
#include "plugin/generate/char_arrays.h"

#include "rules/library.h"

/* A `calloc` counts as a fill of its result. */
static Value destination_of(const Derivation *derivation, Value instruction) {
    return operation_of(derivation->program, instruction) == OPERATION_ALLOCATE
               ? instruction
               : operand(instruction, 0);
}

static Range range_of(Derivation *derivation, Value instruction) {
    const Activity *activity = derivation->activity;
    Builder builder = derivation->builder;
    Place to = place_of(derivation, instruction, destination_of(derivation, instruction));
    Range range = {.instruction = instruction,
                   .layout = layout_of(derivation->types, instruction),
                   .to = to.shadow,
                   .to_collapsed = points_to_collapsed(derivation->types,
                                                       destination_of(derivation, instruction))};
    Place from = {0};
    if (operation_of(derivation->program, instruction) == OPERATION_COPY) {
        range.source = operand(instruction, 1);
        range.from_collapsed = points_to_collapsed(derivation->types, range.source);
        range.may_overlap =
            describe_callee(derivation->program, instruction)->library->role == ROLE_MOVE;
        if (needs_shadow(activity, range.source) &&
            (writes_varied(activity, instruction) || writes_shadow_pointers(activity, instruction)))
            from = place_of(derivation, instruction, range.source);
    }
    position_before(builder, instruction);
    range.from = from.shadow;
    range.bytes = unless_constant(builder, to, build_size(builder, instruction));
    if (to.is_interleaved) {
        range.layout = interleaved_layout(derivation, &range.layout);
        range.bytes =
            LLVMBuildMul(builder, range.bytes, build_i64(derivation, derivation->width), "");
    }
    range.moved_bytes = range.from ? unless_constant(builder, from, range.bytes)
                                   : LLVMConstNull(LLVMTypeOf(range.bytes));
    return range;
}

Value constant_bytes(Builder builder, const Range *range) {
    if (range->bytes == range->moved_bytes)
        return NULL;
    return range->from ? LLVMBuildSub(builder, range->bytes, range->moved_bytes, "") : range->bytes;
}

Value build_run_count(Builder builder, const Run *run, Value bytes) {
    Context context = context_of(bytes);
    if (run->end < UNBOUNDED) {
        Value end = constant_i64(context, run->end);
        bytes = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, bytes, end, ""), bytes,
                                end, "");
    }
    int64_t slack = run->step - run->unit - run->offset;
    Value count =
        LLVMBuildSDiv(builder, LLVMBuildAdd(builder, bytes, constant_i64(context, slack), ""),
                      constant_i64(context, run->step), "");
    Value zero = constant_i64(context, 0);
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntSLT, count, zero, ""), zero,
                           count, "");
}

/* Every helper of runtime/runs.c takes (to, from, count, step, extra). */
static void call_on_run(Derivation *derivation, Builder builder, const char *helper, const Run *run,
                        Value to, Value from, Value bytes, Value extra) {
    Value offset = build_i64(derivation, run->offset);
    Value arguments[] = {build_offset(builder, to, offset),
                         from ? build_offset(builder, from, offset) : LLVMConstNull(LLVMTypeOf(to)),
                         build_run_count(builder, run, bytes), build_i64(derivation, run->step),
                         extra};
    call_runtime(derivation, builder, helper, arguments);
}

static void clear_run(Derivation *derivation, Builder builder, const Run *run, Value to,
                      Value bytes) {
    call_on_run(derivation, builder, "__ad_run_clear", run, to, NULL, bytes,
                build_i64(derivation, run->unit));
}

void copy_pointer_runs(Derivation *derivation, Builder builder, const Layout *layout, Value to,
                       Value from, Value bytes) {
    vec_each (run, &layout->runs)
        if (run->kinds == KIND_POINTER)
            call_on_run(derivation, builder, "__ad_run_copy_pointers", run, to, from, bytes,
                        build_i64(derivation, false));
}

static void mirror_tangents(Derivation *derivation, const Range *range, bool moves_pointers) {
    Builder builder = derivation->builder;
    if (range->from)
        (range->may_overlap ? LLVMBuildMemMove : LLVMBuildMemCpy)(
            builder, range->to, 1, range->from, 1, range->moved_bytes);
    Value rest = constant_bytes(builder, range);
    if (rest)
        build_clear(builder, range->to, rest);
    /* Without a table, collapsed memory has no shadow pointers to give or take. */
    if (range->to_collapsed != range->from_collapsed && !uses_pointer_table(derivation->activity)) {
        vec_each (run, &range->layout.runs)
            if (run->kinds == KIND_POINTER)
                clear_run(derivation, builder, run, range->to, range->bytes);
    } else if (rest && range->source && moves_pointers) {
        copy_pointer_runs(derivation, builder, &range->layout, range->to, range->source, rest);
    }
}

static void touch_pointer_run(Derivation *derivation, Value instruction, const Run *run,
                              Value start, Value bytes, bool is_written) {
    Builder builder = derivation->builder;
    if (start)
        touch_pointers(derivation, instruction,
                       (Pieces){build_offset(builder, start, build_i64(derivation, run->offset)),
                                build_run_count(builder, run, bytes),
                                build_i64(derivation, run->step), build_i64(derivation, run->unit)},
                       is_written);
}

static void mirror_pointer_run(Derivation *derivation, Value instruction, const Range *range,
                               const Run *run) {
    touch_pointer_run(derivation, instruction, run, range->from, range->moved_bytes, false);
    touch_pointer_run(derivation, instruction, run, range->to, range->bytes, true);
    static const char helper[] = "__ad_run_copy_pointers";
    Builder builder = derivation->builder;
    Value overlap = build_i64(derivation, range->may_overlap),
          rest = constant_bytes(builder, range);
    if (range->from)
        call_on_run(derivation, builder, helper, run, range->to, range->from, range->moved_bytes,
                    overlap);
    if (rest && range->source)
        call_on_run(derivation, builder, helper, run, range->to, range->source, rest, overlap);
    else if (rest)
        clear_run(derivation, builder, run, range->to, rest);
}

static bool has_shadow_to_write(const Derivation *derivation, Value instruction) {
    const Activity *activity = derivation->activity;
    return (writes_derivatives(activity, instruction) ||
            writes_shadow_pointers(activity, instruction)) &&
           needs_shadow(activity, destination_of(derivation, instruction));
}

/* The same range, with the places of its shadow pointers in the place of its shadows. */
static Range pointer_range_of(Derivation *derivation, const Range *range) {
    Builder builder = derivation->builder;
    Value instruction = range->instruction, bytes = build_size(builder, instruction);
    Range pointers = *range;
    pointers.to = pointer_place(derivation, instruction, operand(instruction, 0), bytes).shadow;
    if (!range->from_collapsed)
        return pointers;
    bool has_table = uses_pointer_table(derivation->activity) && range->from;
    Place from =
        has_table ? pointer_place(derivation, instruction, range->source, bytes) : (Place){0};
    pointers.from = from.shadow;
    pointers.moved_bytes =
        has_table ? unless_constant(builder, from, range->bytes) : LLVMConstNull(LLVMTypeOf(bytes));
    if (!has_table)
        pointers.source = NULL;
    return pointers;
}

static void move_untyped_pointers(Derivation *derivation, const Range *range) {
    Builder builder = derivation->builder;
    Value instruction = range->instruction, rest = constant_bytes(builder, range);
    if (range->from)
        touch_pointers(derivation, instruction, one_piece(range->from, range->moved_bytes), false);
    touch_pointers(derivation, instruction, one_piece(range->to, range->bytes), true);
    if (range->from)
        LLVMBuildMemMove(builder, range->to, 1, range->from, 1, range->moved_bytes);
    if (rest && range->source)
        LLVMBuildMemMove(builder, range->to, 1, range->source, 1, rest);
    else if (rest)
        build_clear(builder, range->to, rest);
}

static bool is_untyped(const Range *range) {
    return range->to_collapsed && (range->from_collapsed || !range->source);
}

static void mirror_pointers(Derivation *derivation, const Range *range) {
    Range pointers = pointer_range_of(derivation, range);
    if (is_untyped(range))
        move_untyped_pointers(derivation, &pointers);
    else
        vec_each (run, &range->layout.runs)
            if (run->kinds == KIND_POINTER)
                mirror_pointer_run(derivation, range->instruction, &pointers, run);
}

static bool is_moved_by_feature(Derivation *derivation, Builder builder, const Range *range,
                                bool is_transposed) {
    each_hook (move, derivation->session, move_range)
        if (move(derivation, builder, range, is_transposed))
            return true;
    return false;
}

void mirror_range(Derivation *derivation, Value instruction) {
    position_before(derivation->builder, instruction);
    if (!has_shadow_to_write(derivation, instruction) ||
        (is_reverse(derivation) ? has_trait(derivation->program, instruction, TRAIT_WIPES)
                                : mirror_wipe(derivation, derivation->builder, instruction)))
        return;
    Range range = range_of(derivation, instruction);
    bool moves_pointers = writes_shadow_pointers(derivation->activity, instruction);
    if (is_reverse(derivation) && moves_pointers) {
        mirror_pointers(derivation, &range);
    } else if (is_reverse(derivation)) {
        adopt_pointers(derivation, instruction, operand(instruction, 0), range.bytes);
    } else {
        if (moves_pointers && range.to_collapsed)
            claim_bytes(derivation, pick_lane(derivation, derivation->builder, range.to, 0),
                        range.bytes);
        if (!is_moved_by_feature(derivation, derivation->builder, &range, false))
            mirror_tangents(derivation, &range, moves_pointers);
    }
}

static void reverse_float_run(Derivation *derivation, Builder builder, const Range *range,
                              const Run *run) {
    const char *helper =
        arena_format(derivation->arena, "__ad_run_return_%s%s",
                     reads_with_others(derivation, range->instruction) ? "shared_" : "",
                     spell_kinds(derivation->arena, run->kinds & KINDS_WHOLE_FLOATS));
    Value rest = constant_bytes(builder, range);
    if (range->from && run->kinds == KIND_CHARS)
        return_copied_chars(derivation, builder, range->instruction, run, range->to, range->from,
                            range->moved_bytes);
    else if (range->from && runtime_declare(&derivation->session->runtime, helper))
        call_on_run(derivation, builder, helper, run, range->to, range->from, range->moved_bytes,
                    build_i64(derivation, range->may_overlap));
    if (range->from && range->from_collapsed && run->kinds != KIND_CHARS)
        mark_adjoints(derivation, builder, range->instruction,
                      build_offset(builder, range->from, build_i64(derivation, run->offset)),
                      build_run_count(builder, run, range->moved_bytes), run->step,
                      run->kinds & KINDS_WHOLE_FLOATS);
    if (rest)
        clear_run(derivation, builder, run, range->to, rest);
}

static bool has_pointers(const Layout *layout) {
    vec_each (run, &layout->runs)
        if (run->kinds & KIND_POINTER)
            return true;
    return false;
}

static void reverse_runs(Derivation *derivation, Builder builder, const Range *range) {
    Value instruction = range->instruction, rest = constant_bytes(builder, range);
    if (is_untyped(range) && range->from) {
        return_bytes(derivation, builder, instruction, range->to, range->from, range->moved_bytes);
    } else if (range->from || (!range->to_collapsed && has_pointers(&range->layout))) {
        vec_each (run, &range->layout.runs)
            if (run->kinds & (KINDS_FLOATING | KIND_CHARS))
                reverse_float_run(derivation, builder, range, run);
        rest = range->to_collapsed ? range->bytes : NULL;
    }
    /* Constants over plain numbers clear them all, even those of an unknown type. */
    if (rest)
        build_clear(builder, range->to, rest);
    if (rest && range->to_collapsed)
        clear_marks(derivation, builder, instruction, range->to, rest);
}

void reverse_range(Derivation *derivation, Builder builder, Value instruction) {
    if (!has_shadow_to_write(derivation, instruction) ||
        mirror_wipe(derivation, builder, instruction))
        return;
    Range range = range_of(derivation, instruction);
    if (!is_moved_by_feature(derivation, builder, &range, true))
        reverse_runs(derivation, builder, &range);
}
