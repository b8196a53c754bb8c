/* What a library's rules need done at the start of the root. A family asks by calling a marker.
 *
 * A handle from before the entry call may keep the addresses of the caller's arrays, as a plan of FFTW's
 * does. Memory under `ad_dup` has its shadow only by its own name. So where a program calls
 * `__ad_NAME_borrows`, the root first passes its arrays to `__ad_NAME_lend`, and its structs' pointers to
 * `__ad_NAME_lend_member`. Those are differentiated with it, and store the ones that handles keep.
 *
 * A family may need to tell what this entry call did to a handle from what earlier ones did. Where a program
 * calls `__ad_NAME_enters`, the root starts with `__ad_once_enter_NAME_call`. */
#include "plugin/handles/handles.h"

#include "plugin/prepare/copy.h"
#include "typeanalysis/shape.h"

typedef struct {
    Builder builder;
    Value lend, lend_member;
} Lender;

static bool is_array_of_floats(const Shape *shape) {
    if (!shape || !shape->fields.count)
        return false;
    vec_each (field, &shape->fields)
        if (field->kind & ~(Kinds)KINDS_WHOLE_FLOATS)
            return false;
    return true;
}

static void lend_range(const Lender *lender, Value start, int64_t bytes) {
    Value size = constant_i64(context_of(start), bytes > 0 ? bytes : 1);
    build_call(lender->builder, lender->lend, (Value[]){start, size}, 2);
}

/* Only the first element is known to be there, and its pointers need not lead anywhere. */
static void lend_members(const Lender *lender, Value pointer, const Shape *shape) {
    enum { MOST_SCALARS = 2, MOST_POINTERS = 16 };
    Builder builder = lender->builder;
    vec_each (field, &shape->fields) {
        bool is_array =
            field->kind & KINDS_WHOLE_FLOATS && field->extent.bytes > MOST_SCALARS * field->unit;
        bool are_pointers = field->kind == KIND_POINTER && is_array_of_floats(field->pointee);
        int64_t count = are_pointers ? field->extent.bytes / field->unit : is_array;
        for (int64_t i = 0; i < count && i < MOST_POINTERS; i++) {
            Value offset =
                constant_i64(context_of(pointer), field->extent.start.low + i * field->unit);
            Value member = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, pointer, ""), pointer,
                                           build_offset(builder, pointer, offset), "");
            if (is_array)
                lend_range(lender, member, field->extent.bytes);
            else
                build_call(builder, lender->lend_member, &member, 1);
        }
    }
}

static void lend_arguments(const Copy *copy, const Lender *lender) {
    for (unsigned i = 0; i < LLVMCountParams(copy->root); i++) {
        Value pointer = LLVMGetParam(copy->root, i);
        const Input *input = &copy->request->inputs[i];
        const Shape *shape = input->shape;
        if (!is_pointer(LLVMTypeOf(pointer)) || input->world == WORLD_CONTEXT)
            continue;
        if (is_array_of_floats(shape))
            lend_range(lender, pointer, shape->bytes);
        else if (shape && shape->bytes)
            lend_members(lender, pointer, shape);
        else if (input->world == WORLD_SHADOWED)
            lend_range(lender, pointer, 1);
    }
}

static Value named(const Copy *copy, const char *before, Name family, const char *after) {
    return LLVMGetNamedFunction(copy->unit->module,
                                arena_format(copy->unit->arena, "%s%.*s%s", before,
                                             (int)family.length, family.text, after));
}

static bool serve_marker(Copy *copy, const char *marker) {
    Name family = name_from(marker);
    if (!drop_prefix(&family, "__ad_") || has_mark(copy->root, marker))
        return false;
    bool borrows = drop_suffix(&family, "_borrows");
    if (!borrows && !drop_suffix(&family, "_enters"))
        return false;
    Builder builder = copy->unit->builder;
    Value start = first_instruction(copy->root);
    while (LLVMIsAAllocaInst(start))
        start = LLVMGetNextInstruction(start);
    position_before(builder, start);
    add_mark(copy->root, marker, "");
    if (borrows) {
        add_mark(copy->root, MAPS_GLOBALS, ""); /* a handle may keep one of those too */
        lend_arguments(copy, &(Lender){builder, named(copy, "__ad_", family, "_lend"),
                                       named(copy, "__ad_", family, "_lend_member")});
    } else {
        build_call(builder, named(copy, "__ad_once_enter_", family, "_call"), NULL, 0);
    }
    return true;
}

static bool serve_markers(Copy *copy, Value function, UNUSED const Set *returning) {
    bool changed = false;
    each_instruction (call, function)
        changed |= callee_of(call) && serve_marker(copy, name_of(callee_of(call)));
    return changed;
}

/* An inner entry call is part of the outer one. */
static void drop_inner_entries(UNUSED Copy *copy, UNUSED Value original, Value clone) {
    each_instruction (call, clone)
        if (calls_function(call, "__ad_once_enter_*"))
            LLVMInstructionEraseFromParent(call);
}

const Feature handles_feature = {.after = {[STAGE_SURVEY] = refuse_uses_of_sealed},
                                 .lower = drop_inner_entries,
                                 .import = serve_markers};
