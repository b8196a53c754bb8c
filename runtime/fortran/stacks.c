/* A `forall` or a `where` whose sides may overlap first saves all its right sides on a stack of values, and perhaps
 * its left sides on a stack of descriptors. */
#include "runtime/fortran/arrays.h"

typedef struct Saved {
    struct Saved *next;
    Descriptor *array;
} Saved;

/* Its entries are asked for in their order, so `found` is kept, with its index. */
typedef struct {
    Saved *first, *last, *found;
    uint64_t index;
} Stack;

PART void *create(void) {
    Stack *stack = (Stack *)allocate_bytes(sizeof(Stack));
    *stack = (Stack){0};
    return stack;
}

PART Descriptor *push(Stack *stack, const Descriptor *array, int rank, int type) {
    Saved *saved = (Saved *)allocate_bytes(sizeof(Saved));
    saved->next = NULL;
    saved->array =
        (Descriptor *)allocate_bytes(sizeof(Descriptor) + (rank + 1) * sizeof(Dimension));
    copy_descriptor(saved->array, array, rank, type);
    *(stack->last ? &stack->last->next : &stack->first) = saved;
    stack->last = saved;
    return saved->array;
}

PART void destroy_stack(Stack *stack) {
    for (Saved *saved = stack->first, *next = NULL; saved; saved = next) {
        next = saved->next;
        free(saved->array);
        free(saved);
    }
    free(stack);
}

INLINED void *__ad_model__FortranACreateValueStack(SOURCE) { return create(); }
INLINED void *__ad_model__FortranACreateDescriptorStack(SOURCE) { return create(); }
INLINED void __ad_model__FortranADestroyDescriptorStack(Stack *stack) { destroy_stack(stack); }

INLINED void MODEL(DestroyValueStack, Stack *stack) {
    for (Saved *saved = stack->first; saved; saved = saved->next) {
        visit_all(saved->array, rank_of(saved->array, rank), destroy, FINAL_NONE);
        free(saved->array->base);
    }
    destroy_stack(stack);
}

INLINED void MODEL(PushDescriptor, Stack *stack, const Descriptor *array) {
    push(stack, array, rank_of(array, rank), type);
}

INLINED void MODEL(PushValue, Stack *stack, const Descriptor *array) {
    rank = rank_of(array, rank);
    Descriptor *copy = push(stack, array, rank, type);
    allocate(copy, rank);
    move_all(copy, rank, array, rank, move);
    visit_all(copy, rank, deepen, FINAL_NONE);
}

INLINED void MODEL(DescriptorAt, Stack *stack, uint64_t index, Descriptor *result) {
    if (!stack->found || index < stack->index)
        stack->found = stack->first, stack->index = 0;
    for (; stack->index < index; stack->index++)
        stack->found = stack->found->next;
    copy_descriptor(result, stack->found->array, rank_of(stack->found->array, rank), type);
}

INLINED void MODEL(ValueAt, Stack *stack, uint64_t index, Descriptor *result) {
    __ad_run_fortran_DescriptorAt(AS_KNOWN, stack, index, result);
}
