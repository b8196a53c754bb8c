/* The output of `opt -passes='print<ad-types>'`. */
#include "typeanalysis/types.h"

#include <inttypes.h>
#include <stdio.h>

static void print_content(Arena *arena, Kinds kinds, const Targets *targets) {
    printf("%s", spell_kinds(arena, kinds));
    for (unsigned i = 0; i < targets->count; i++)
        printf("%s %s+%s", i ? "," : " to", spell_object(arena, targets->at[i].object),
               spell_position(arena, targets->at[i].position));
    putchar('\n');
}

static void print_value(const TypeFacts *types, Value value) {
    if (!*name_of(value) || is_void(LLVMTypeOf(value)))
        return;
    printf("  %%%s: ", name_of(value));
    print_content(types->memory.arena, kinds_of(types, value), targets_of(types, value));
}

static void print_object(Arena *arena, const Object *object) {
    printf("%s%s\n", spell_object(arena, object), is_collapsed(object) ? ", collapsed" : "");
    vec_each (entry, &object->cells) {
        const Cell *cell = *entry;
        if (!cell->unit || !cell->content.held)
            continue;
        printf("  %" PRId64 " bytes at %s: ", cell->extent.bytes,
               spell_position(arena, cell->extent.start));
        print_content(arena, cell->content.held, &cell->content.targets);
    }
}

void print_types(const TypeFacts *types) {
    vec_each (routine, &types->program->routines) {
        Value function = (*routine)->function;
        printf("types in %s\n", name_of(function));
        for (Value parameter = LLVMGetFirstParam(function); parameter;
             parameter = LLVMGetNextParam(parameter))
            print_value(types, parameter);
        vec_each (instruction, &(*routine)->instructions)
            print_value(types, *instruction);
    }
    vec_each (object, &types->memory.objects)
        if ((*object)->origin)
            print_object(types->memory.arena, *object);
}
