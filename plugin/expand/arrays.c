/* The caller's arrays and temporary ones. The loops are in runtime/arrays.c. */
#include "plugin/expand/expansion.h"

enum { LARGEST_STACK_ARRAY = 1 << 12, CACHE_LINE = 64 };

const char *c_name_of(Type element) {
    if (is_integer(element))
        return "char";
    return LLVMGetTypeKind(element) == LLVMFloatTypeKind ? "float" : "double";
}

static int64_t element_bytes(const Expansion *expansion, Array array) {
    return allocated_bytes(expansion->session->unit->module, array.element);
}

Array given_array(const Expansion *expansion, const Group *group, Value batch) {
    return (Array){.start = given(expansion, group->value),
                   .batch = batch,
                   .count = given_count(expansion, group->count),
                   .element = group->element};
}

Array array_at(Array like, Value start) {
    like.start = start;
    return like;
}

Value array_length(const Expansion *expansion, Array array) {
    return LLVMBuildMul(expansion->builder, array.batch, array.count, "");
}

Value array_bytes(const Expansion *expansion, Array array) {
    return LLVMBuildMul(expansion->builder, array_length(expansion, array),
                        constant_i64(expansion->context, element_bytes(expansion, array)), "");
}

static bool is_small_constant(Value count, int64_t *value) {
    return constant_integer(count, value) && *value >= 0 && *value <= LARGEST_STACK_ARRAY;
}

Value spacing_bytes(const Expansion *expansion, Array array) {
    return LLVMBuildMul(expansion->builder, array.spacing,
                        constant_i64(expansion->context, element_bytes(expansion, array)), "");
}

/* The next odd number of cache lines, so that the same element of each copy falls into another set. */
static Value padded_length(const Expansion *expansion, Array array) {
    Builder builder = expansion->builder;
    int64_t line = CACHE_LINE / element_bytes(expansion, array);
    Value end = LLVMBuildAdd(builder, array_length(expansion, array),
                             constant_i64(expansion->context, line - 1), "");
    Value whole = LLVMBuildAnd(builder, end, constant_i64(expansion->context, -line), "");
    return LLVMBuildOr(builder, whole, constant_i64(expansion->context, line), "");
}

Array reserve_array(const Expansion *expansion, Array like, unsigned copies) {
    int64_t batch = 0, count = 0, bytes_each = copies * element_bytes(expansion, like);
    if (is_small_constant(like.batch, &batch) && is_small_constant(like.count, &count) &&
        batch * count * bytes_each <= LARGEST_STACK_ARRAY) {
        Type type = LLVMArrayType2(like.element, (uint64_t)(batch * count * copies));
        like.spacing = array_length(expansion, like);
        return array_at(like, build_entry_alloca(expansion->builder, type));
    }
    Value each = constant_i64(expansion->context, bytes_each);
    like.spacing = padded_length(expansion, like);
    like.bytes = LLVMBuildMul(expansion->builder, like.spacing, each, "");
    Value arguments[] = {like.batch, like.count, each, like.bytes,
                         build_message(expansion, "no memory for the shadows of this call",
                                       "check the counts, or give the program more memory")};
    return array_at(like, call_helper(expansion, "__ad_run_reserve", arguments));
}

void release_array(const Expansion *expansion, Array array) {
    if (!LLVMIsAAllocaInst(array.start))
        call_helper(expansion, "__ad_workspace_give", (Value[]){array.start, array.bytes});
}

void clear_array(const Expansion *expansion, Array array, unsigned copies) {
    Value length = copies == 1 ? array_length(expansion, array)
                               : LLVMBuildMul(expansion->builder, array.spacing,
                                              constant_i64(expansion->context, copies), "");
    call_helper(expansion,
                arena_format(expansion->arena, "__ad_run_zero_%s", c_name_of(array.element)),
                (Value[]){array.start, length});
}

void copy_matrices(const Expansion *expansion, Matrices to, Matrices from, Value batch, Value rows,
                   Value columns) {
    const char *name = arena_format(expansion->arena, "__ad_run_copy_%s_to_%s",
                                    c_name_of(from.element), c_name_of(to.element));
    call_helper(expansion, name,
                (Value[]){to.start, to.strides.sample, to.strides.row, to.strides.column,
                          from.start, from.strides.sample, from.strides.row, from.strides.column,
                          batch, rows, columns});
}

void copy_array(const Expansion *expansion, Value to, Array from) {
    call_helper(expansion,
                arena_format(expansion->arena, "__ad_run_copy_%s", c_name_of(from.element)),
                (Value[]){to, from.start, array_length(expansion, from)});
}

void check_apart(const Expansion *expansion, Array a, Array b, const char *cause,
                 const char *way_out) {
    call_helper(expansion, "__ad_check_apart",
                (Value[]){a.start, array_bytes(expansion, a), b.start, array_bytes(expansion, b),
                          build_message(expansion, cause, way_out)});
}
