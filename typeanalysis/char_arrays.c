/* A `char` array in the caller's struct may hold floats that the program never uses as such. They matter
 * only if the bytes get back to the caller. So a write to the caller's memory *expects* KIND_CHARS, which
 * flows backwards through moves and copies as any expectation does. A `char` array that it reaches holds
 * that kind, which flows forwards again. Text that is only read stays a run of integers. */
#include "typeanalysis/solver.h"

#include "typeanalysis/ranges.h"

bool is_char_array(const Cell *cell) {
    const Field *field = cell->field;
    return field && field->kind == KIND_UNKNOWN && cell->object->home == WORLD_SHADOWED &&
           cell->object->shape->fields.count > 1 && !is_collapsed(cell->object) &&
           (field->extent.bytes >= (int64_t)sizeof(float) || field->extent.start.stride == 1);
}

bool meets_char_array(const Cell *cell) {
    vec_each (other, &cell->overlaps)
        if (is_char_array(*other))
            return true;
    return false;
}

bool carries_only_chars(const TypeFacts *types, Value value) {
    return (kinds_of(types, value) & (KINDS_FLOATING | KIND_UNKNOWN | KIND_CHARS)) == KIND_CHARS;
}

/* A device has nothing that would move their adjoints. */
static bool may_return_chars(const Solver *solver, const Cell *written) {
    const Object *object = written->object;
    if (!target_info(solver->module)->has_shadow_map)
        return false;
    if (object->home == WORLD_SHADOWED && !is_collapsed(object))
        return meets_char_array(written) || cell_held(written) & KIND_UNKNOWN;
    return is_collapsed(object) || (!object->home && object->worlds & WORLD_SHADOWED);
}

void expect_stored_chars(Solver *solver, Value value, const Cell *written) {
    if (may_return_chars(solver, written))
        expect_of_value(solver, value, KIND_CHARS);
}

void expect_copied_chars(Solver *solver, Value copy) {
    bool is_returned = false;
    vec_each (written, &access_of(solver->types, copy)->written)
        is_returned |= may_return_chars(solver, *written);
    if (!is_returned || has_trait(solver->types->program, copy, TRAIT_CUDA))
        return;
    Extent ignored;
    vec_each (from, &value_content(solver, operand(copy, 1))->targets)
        vec_each (cell, &from->object->cells)
            if (((*cell)->unit == 1 || (*cell)->content.held == KIND_INTEGER) &&
                extent_within_range(*cell, *from, copy, &ignored))
                expect_of_cell(solver, *cell, KIND_CHARS);
}

/* A small struct travels in words, which are cut and joined. Other arithmetic works on text. */
void pass_packed_chars(Solver *solver, Value bits) {
    LLVMOpcode opcode = opcode_of(bits);
    bool is_join = (opcode == LLVMAnd || opcode == LLVMOr) &&
                   stored_bytes(solver->module, LLVMTypeOf(bits)) >= 8;
    if (!is_join && bit_operation_of(bits) != BITS_SHIFT)
        return;
    for (unsigned i = 0; i < (is_join ? 2 : 1); i++) {
        expect_of_value(solver, operand(bits, i),
                        value_content(solver, bits)->expected & KIND_CHARS);
        add_to_value(solver, bits, value_content(solver, operand(bits, i))->held & KIND_CHARS,
                     NULL);
    }
}
