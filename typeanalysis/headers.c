/* A block of `header + n * size` bytes starts with counts or pointers, and an array follows them. An
 * index into that array may be negative for all that is known, but its floats stay behind the header.
 * Only a finished analysis shows a header, so the next one profits. */
#include "typeanalysis/solver.h"

#include "typeanalysis/ranges.h"

enum { DEEPEST_SIZE = 4 };

static int64_t constant_part(const Program *program, Value size, unsigned depth) {
    if (!LLVMIsAArgument(size) || !depth)
        return header_of(size);
    int64_t most = 0;
    vec_each (call, &routine_of(program, function_of(size))->call_sites) {
        int64_t part = constant_part(program, operand(*call, parameter_index(size)), depth - 1);
        most = part > most ? part : most;
    }
    return most;
}

static bool is_exact_scalar(const Cell *cell) { return cell->unit && !cell->extent.start.stride; }

/* An integer that is only moved may be a float. */
static bool is_count_or_pointer(Value load) {
    if (!LLVMIsALoadInst(load) || is_float(LLVMTypeOf(load)))
        return false;
    each_use (use, load) {
        LLVMOpcode opcode = opcode_of(LLVMGetUser(use));
        if (opcode == LLVMAdd || opcode == LLVMICmp || opcode == LLVMSExt ||
            opcode == LLVMGetElementPtr)
            return true;
    }
    return is_pointer(LLVMTypeOf(load));
}

static bool is_header_member(const Cell *cell) {
    vec_each (other, &cell->overlaps)
        if (is_exact_scalar(*other) && (*other)->content.held & KINDS_WHOLE_FLOATS &&
            (*other)->readers.count && is_float(LLVMTypeOf((*other)->readers.at[0])))
            return false;
    vec_each (reader, &cell->readers)
        if (is_count_or_pointer(*reader))
            return true;
    return false;
}

/* Where the last count or pointer within the first `most` bytes ends. */
static int64_t header_end(const Object *object, int64_t most) {
    int64_t end = 0;
    vec_each (cell, &object->cells) {
        int64_t own = (*cell)->extent.start.anchor + (*cell)->extent.bytes;
        if (is_exact_scalar(*cell) && own > end && own <= most && is_header_member(*cell))
            end = own;
    }
    return end;
}

static bool has_floats_before(const Object *object, int64_t end) {
    vec_each (cell, &object->cells)
        if ((*cell)->content.held & KINDS_WHOLE_FLOATS && (*cell)->extent.start.stride &&
            (*cell)->extent.start.low < end)
            return true;
    return false;
}

static int64_t header_in_size(const TypeFacts *types, const Object *object) {
    Value factors[2];
    return object->kind == OBJECT_HEAP && size_operands(object->origin, factors) == 1
               ? constant_part(types->program, factors[0], DEEPEST_SIZE)
               : 0;
}

/* A first block of constant size is freed where the grown ones are. */
static void add_headers(const TypeFacts *types, const Targets *alike, Map *headers) {
    int64_t most = 0;
    vec_each (target, alike) {
        int64_t bytes = header_in_size(types, target->object);
        most = bytes > most ? bytes : most;
    }
    vec_each (target, alike) {
        const Object *object = target->object;
        int64_t end = object->kind == OBJECT_HEAP ? header_end(object, most) : 0;
        if (end && has_floats_before(object, end))
            map_set_number(types->memory.arena, headers, object->origin, (uintptr_t)end);
    }
}

Map find_headers(const TypeFacts *types) {
    Map headers = {0};
    vec_each (instruction, &types->program->instructions) {
        Value freed = heap_operand(types->program, *instruction);
        if (freed || operation_of(types->program, *instruction) == OPERATION_ALLOCATE)
            add_headers(types, targets_of(types, freed ? freed : *instruction), &headers);
    }
    return headers;
}

Extent behind_header(const Solver *solver, Target start, Extent floats) {
    int64_t end = (int64_t)map_get_number(&solver->headers, start.object->origin);
    if (end && start.object->kind == OBJECT_HEAP && start.position.anchor >= end)
        position_clip(&floats.start, end, UNBOUNDED);
    return floats;
}
