/* Copies and fills. Forward mode does to the shadow what is done to the memory. Reverse mode takes
 * the range apart into runs: pointers move in the forward sweep, and adjoints move back in the
 * reverse sweep. Between collapsed memory it needs no runs: see contexts/untyped.h.
 * Where a pointer turns out constant, the size is made zero. */
#include "plugin/generate/derivation.h"

#include "plugin/generate/budget/reruns.h"
#include "plugin/generate/char_arrays.h"
#include "plugin/generate/contexts/mapped.h"
#include "plugin/generate/contexts/untyped.h"
#include "plugin/generate/cuda/shadows.h"
#include "plugin/generate/threads/threads.h"
#include "rules/cuda.h"
#include "rules/library.h"

typedef struct {
    Value instruction;
    Layout layout;
    Shadows to, from;  /* `from` is null if the source has no shadow */
    Value source;      /* null for a fill */
    Value bytes;       /* that are written in the shadow */
    Value moved_bytes; /* that come from `from`: all of them, or none */
    unsigned lanes;    /* one, if they are interleaved */
    bool may_overlap;
    bool to_collapsed, from_collapsed;
    Value cuda_call; /* if that is what moves the range */
} Range;

static Value unless(Builder builder, Value is_constant, Value bytes) {
    return is_constant
               ? LLVMBuildSelect(builder, is_constant, LLVMConstNull(LLVMTypeOf(bytes)), bytes, "")
               : bytes;
}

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
                   .to = to.shadows,
                   .lanes = derivation->width,
                   .to_collapsed = points_to_collapsed(derivation->types,
                                                       destination_of(derivation, instruction)),
                   .cuda_call = is_cuda_memory_call(instruction) ? instruction : NULL};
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
    range.from = from.shadows;
    range.bytes = unless(builder, to.is_constant, build_size(builder, instruction));
    if (to.is_interleaved) {
        range.layout = interleaved_layout(derivation, &range.layout);
        range.bytes = LLVMBuildMul(builder, range.bytes,
                                   constant_i64(derivation->unit->context, derivation->width), "");
        range.lanes = 1;
    }
    range.moved_bytes = range.from ? unless(builder, from.is_constant, range.bytes)
                                   : LLVMConstNull(LLVMTypeOf(range.bytes));
    return range;
}

static Value constant_bytes(Builder builder, const Range *range) {
    if (range->bytes == range->moved_bytes)
        return NULL;
    return range->from ? LLVMBuildSub(builder, range->bytes, range->moved_bytes, "") : range->bytes;
}

static Value build_count(Builder builder, const Run *run, Value bytes) {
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
    Context context = derivation->unit->context;
    Value offset = constant_i64(context, run->offset);
    Value arguments[] = {build_offset(builder, to, offset),
                         from ? build_offset(builder, from, offset) : LLVMConstNull(LLVMTypeOf(to)),
                         build_count(builder, run, bytes), constant_i64(context, run->step), extra};
    runtime_call(&derivation->session->runtime, builder, helper, arguments);
}

static void clear_run(Derivation *derivation, Builder builder, const Run *run, Value to,
                      Value bytes) {
    call_on_run(derivation, builder, "__ad_run_clear", run, to, NULL, bytes,
                constant_i64(derivation->unit->context, run->unit));
}

static Value truth(const Derivation *derivation, bool value) {
    return constant_i64(derivation->unit->context, value);
}

void copy_pointer_runs(Derivation *derivation, Builder builder, const Layout *layout, Value to,
                       Value from, Value bytes) {
    vec_each (run, &layout->runs)
        if (run->kinds == KIND_POINTER)
            call_on_run(derivation, builder, "__ad_run_copy_pointers", run, to, from, bytes,
                        truth(derivation, false));
}

static void mirror_tangents(Derivation *derivation, const Range *range, unsigned lane,
                            bool moves_pointers) {
    Builder builder = derivation->builder;
    if (range->cuda_call) {
        mirror_cuda_range(derivation, range->cuda_call, range->to[lane],
                          range->from ? range->from[lane] : NULL, range->moved_bytes,
                          constant_bytes(builder, range));
        return;
    }
    if (range->from)
        (range->may_overlap ? LLVMBuildMemMove : LLVMBuildMemCpy)(
            builder, range->to[lane], 1, range->from[lane], 1, range->moved_bytes);
    Value rest = constant_bytes(builder, range);
    if (rest)
        build_clear(builder, range->to[lane], rest);
    /* Without a table, collapsed memory has no shadow pointers to give or take. */
    if (range->to_collapsed != range->from_collapsed && !uses_pointer_table(derivation->activity)) {
        vec_each (run, &range->layout.runs)
            if (run->kinds == KIND_POINTER)
                clear_run(derivation, builder, run, range->to[lane], range->bytes);
    } else if (rest && range->source && moves_pointers) {
        copy_pointer_runs(derivation, builder, &range->layout, range->to[lane], range->source,
                          rest);
    }
}

static void save_pointer_run(Derivation *derivation, Value instruction, const Run *run, Value start,
                             Value bytes, bool is_written) {
    Builder builder = derivation->builder;
    if (derivation->reruns && start)
        save_shadow_run(
            derivation, instruction,
            build_offset(builder, start, constant_i64(derivation->unit->context, run->offset)),
            build_count(builder, run, bytes), run->step, is_written);
}

static void mirror_pointer_run(Derivation *derivation, Value instruction, const Range *range,
                               const Run *run, unsigned lane) {
    save_pointer_run(derivation, instruction, run, range->from ? range->from[lane] : NULL,
                     range->moved_bytes, false);
    save_pointer_run(derivation, instruction, run, range->to[lane], range->bytes, true);
    static const char helper[] = "__ad_run_copy_pointers";
    Builder builder = derivation->builder;
    Value overlap = truth(derivation, range->may_overlap), rest = constant_bytes(builder, range);
    if (range->from)
        call_on_run(derivation, builder, helper, run, range->to[lane], range->from[lane],
                    range->moved_bytes, overlap);
    if (rest && range->source)
        call_on_run(derivation, builder, helper, run, range->to[lane], range->source, rest,
                    overlap);
    else if (rest)
        clear_run(derivation, builder, run, range->to[lane], rest);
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
    pointers.to = pointer_place(derivation, instruction, operand(instruction, 0), bytes).shadows;
    if (!range->from_collapsed)
        return pointers;
    bool has_table = uses_pointer_table(derivation->activity) && range->from;
    Place from =
        has_table ? pointer_place(derivation, instruction, range->source, bytes) : (Place){0};
    pointers.from = from.shadows;
    pointers.moved_bytes = has_table ? unless(builder, from.is_constant, range->bytes)
                                     : LLVMConstNull(LLVMTypeOf(bytes));
    if (!has_table)
        pointers.source = NULL;
    return pointers;
}

static void move_untyped_pointers(Derivation *derivation, const Range *range, unsigned lane) {
    Builder builder = derivation->builder;
    Value instruction = range->instruction, rest = constant_bytes(builder, range);
    if (range->from)
        save_shadow_bytes(derivation, instruction, range->from[lane], range->moved_bytes, false);
    save_shadow_bytes(derivation, instruction, range->to[lane], range->bytes, true);
    if (range->from)
        LLVMBuildMemMove(builder, range->to[lane], 1, range->from[lane], 1, range->moved_bytes);
    if (rest && range->source)
        LLVMBuildMemMove(builder, range->to[lane], 1, range->source, 1, rest);
    else if (rest)
        build_clear(builder, range->to[lane], rest);
}

static bool is_untyped(const Range *range) {
    return range->to_collapsed && (range->from_collapsed || !range->source);
}

static void mirror_pointers(Derivation *derivation, const Range *range) {
    Range pointers = pointer_range_of(derivation, range);
    for (unsigned lane = 0; lane < range->lanes; lane++)
        if (is_untyped(range))
            move_untyped_pointers(derivation, &pointers, lane);
        else
            vec_each (run, &range->layout.runs)
                if (run->kinds == KIND_POINTER)
                    mirror_pointer_run(derivation, range->instruction, &pointers, run, lane);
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
            claim_bytes(derivation, range.to[0], range.bytes);
        for (unsigned lane = 0; lane < range.lanes; lane++)
            mirror_tangents(derivation, &range, lane, moves_pointers);
    }
}

static void reverse_float_run(Derivation *derivation, Builder builder, const Range *range,
                              const Run *run, unsigned lane) {
    const char *helper =
        arena_format(derivation->arena, "__ad_run_return_%s%s",
                     reads_with_others(derivation, range->instruction) ? "shared_" : "",
                     spell_kinds(derivation->arena, run->kinds & KINDS_WHOLE_FLOATS));
    Value rest = constant_bytes(builder, range);
    if (range->from && run->kinds == KIND_CHARS)
        return_copied_chars(derivation, builder, range->instruction, run, range->to[lane],
                            range->from[lane], range->moved_bytes);
    else if (range->from && runtime_declare(&derivation->session->runtime, helper))
        call_on_run(derivation, builder, helper, run, range->to[lane], range->from[lane],
                    range->moved_bytes, truth(derivation, range->may_overlap));
    if (range->from && range->from_collapsed && run->kinds != KIND_CHARS)
        mark_adjoints(derivation, builder, range->instruction,
                      build_offset(builder, range->from[lane],
                                   constant_i64(derivation->unit->context, run->offset)),
                      build_count(builder, run, range->moved_bytes), run->step,
                      run->kinds & KINDS_WHOLE_FLOATS);
    if (rest)
        clear_run(derivation, builder, run, range->to[lane], rest);
}

static void reverse_cuda_range(Derivation *derivation, Builder builder, const Range *range,
                               unsigned lane) {
    Value rest = constant_bytes(builder, range);
    if (range->from)
        vec_each (run, &range->layout.runs)
            if (run->kinds & KINDS_FLOATING)
                return_cuda_run(derivation, builder, range->cuda_call, run, range->to[lane],
                                range->from[lane], build_count(builder, run, range->moved_bytes));
    if (rest)
        clear_cuda_range(derivation, builder, range->cuda_call, range->to[lane], rest);
}

static bool has_pointers(const Layout *layout) {
    vec_each (run, &layout->runs)
        if (run->kinds & KIND_POINTER)
            return true;
    return false;
}

static void reverse_lane(Derivation *derivation, Builder builder, const Range *range,
                         unsigned lane) {
    Value instruction = range->instruction, rest = constant_bytes(builder, range);
    if (is_untyped(range) && range->from) {
        return_bytes(derivation, builder, instruction, range->to[lane], range->from[lane],
                     range->moved_bytes);
    } else if (range->from || (!range->to_collapsed && has_pointers(&range->layout))) {
        vec_each (run, &range->layout.runs)
            if (run->kinds & (KINDS_FLOATING | KIND_CHARS))
                reverse_float_run(derivation, builder, range, run, lane);
        rest = range->to_collapsed ? range->bytes : NULL;
    }
    /* Constants over plain numbers clear them all, even those of an unknown type. */
    if (rest)
        build_clear(builder, range->to[lane], rest);
    if (rest && range->to_collapsed)
        clear_marks(derivation, builder, instruction, range->to[lane], rest);
}

void reverse_range(Derivation *derivation, Builder builder, Value instruction) {
    if (!has_shadow_to_write(derivation, instruction) ||
        mirror_wipe(derivation, builder, instruction))
        return;
    Range range = range_of(derivation, instruction);
    for (unsigned lane = 0; lane < range.lanes; lane++)
        (range.cuda_call ? reverse_cuda_range : reverse_lane)(derivation, builder, &range, lane);
}
