/* What a library's rules need done at the start of the root. A family asks by calling a marker.
 *
 * A handle from before the entry call may keep the addresses of the caller's arrays, as a plan of FFTW's
 * does. Memory under `ad_dup` has its shadow only by its own name. So where a program calls
 * `__ad_NAME_borrows`, the root first passes its arrays to `__ad_NAME_lend`, and its structs' pointers to
 * `__ad_NAME_lend_member`. Those are differentiated with it, and store the ones that handles keep. */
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

static Value sibling(const Copy *copy, Name family, const char *suffix) {
    return LLVMGetNamedFunction(
        copy->unit->module,
        arena_format(copy->unit->arena, "%.*s_%s", (int)family.length, family.text, suffix));
}

static bool serve_markers(Copy *copy, Value function, UNUSED const Set *returning) {
    bool changed = false;
    each_instruction (call, function) {
        const char *marker = callee_of(call) ? name_of(callee_of(call)) : "";
        Name family = name_from(marker);
        if (!has_prefix(marker, "__ad_") || !drop_suffix(&family, "_borrows") ||
            has_mark(copy->root, marker))
            continue;
        Builder builder = copy->unit->builder;
        add_mark(copy->root, marker, "");
        add_mark(copy->root, MAPS_GLOBALS, ""); /* a handle may keep one of those too */
        Value start = first_instruction(copy->root);
        while (LLVMIsAAllocaInst(start))
            start = LLVMGetNextInstruction(start);
        position_before(builder, start);
        lend_arguments(copy, &(Lender){builder, sibling(copy, family, "lend"),
                                       sibling(copy, family, "lend_member")});
        changed = true;
    }
    return changed;
}

const Feature handles_feature = {.import = serve_markers};
