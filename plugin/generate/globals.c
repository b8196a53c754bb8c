/* The shadow of a global is a global of the derivative's own, which every call resets. It is thus as
 * thread-safe as the function that writes the primal. A global that the entry call names has the
 * caller's shadow instead, whose address waits in a slot of the thread's. A mapped one has its
 * shadow in the map. */
#include "plugin/generate/derivation.h"

#include "plugin/generate/contexts/mapped.h"
#include "plugin/generate/cuda/device.h"

static bool is_named(const Derivation *derivation, Value global) {
    return caller_sees_shadow(object_of(derivation->types, global));
}

Value size_of_global(Value global) {
    return constant_i64(context_of(global),
                        allocated_bytes(module_of(global), LLVMGlobalGetValueType(global)));
}

static Shadows storage_of(Derivation *derivation, Value global) {
    Shadows storage = (Shadows)map_get(&derivation->storage_of, global);
    if (storage)
        return storage;
    storage = new_shadows(derivation);
    map_set(derivation->arena, &derivation->storage_of, global, (void *)storage);
    bool is_slot = is_named(derivation, global);
    Type type = is_slot ? LLVMTypeOf(global) : LLVMGlobalGetValueType(global);
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        storage[lane] =
            LLVMAddGlobal(derivation->unit->module, type,
                          arena_format(derivation->arena, "%s.shadow", name_of(global)));
        LLVMSetLinkage(storage[lane], LLVMInternalLinkage);
        LLVMSetInitializer(storage[lane], LLVMConstNull(type));
        LLVMSetThreadLocal(storage[lane], is_slot || LLVMIsThreadLocal(global));
    }
    return storage;
}

static Shadows find_in_storage(Derivation *derivation, Builder builder, Value global) {
    if (is_shared_variable(global))
        return shared_shadows(derivation, builder, global);
    Shadows shadows = new_shadows(derivation);
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        shadows[lane] = address_of_global(builder, storage_of(derivation, global)[lane]);
        if (is_named(derivation, global))
            shadows[lane] = LLVMBuildLoad2(builder, LLVMTypeOf(global), shadows[lane], "");
    }
    return shadows;
}

Shadows global_shadows(Derivation *derivation, Body *body, Value global) {
    const Object *object = targets_of(derivation->types, global)->at[0].object;
    Shadows shadows = (Shadows)map_get(&body->global_shadows, global);
    if (shadows)
        return shadows;
    Builder builder = LLVMCreateBuilderInContext(derivation->unit->context);
    position_at_entry(builder, body->routine->function);
    shadows = object->is_mapped
                  ? find_in_map(derivation, builder, body->tape, address_of_global(builder, global))
                  : find_in_storage(derivation, builder, object->origin);
    map_set(derivation->arena, &body->global_shadows, global, (void *)shadows);
    LLVMDisposeBuilder(builder);
    return shadows;
}

Value build_is_inside(Builder builder, Value pointer, Value global, Value *offset) {
    Type wide = LLVMInt64TypeInContext(context_of(pointer));
    *offset =
        LLVMBuildSub(builder, LLVMBuildPtrToInt(builder, pointer, wide, ""),
                     LLVMBuildPtrToInt(builder, address_of_global(builder, global), wide, ""), "");
    return LLVMBuildICmp(builder, LLVMIntULT, *offset, size_of_global(global), "");
}

void bind_named_global(Derivation *derivation, Value global, Shadows shadows) {
    Shadows slots = (Shadows)map_get(&derivation->storage_of, global);
    for (unsigned lane = 0; slots && lane < derivation->width; lane++)
        LLVMBuildStore(derivation->builder, shadows[lane],
                       address_of_global(derivation->builder, slots[lane]));
}

void reset_global_shadows(Derivation *derivation, Builder builder, bool with_pointers) {
    vec_each (object, &derivation->types->memory.objects) {
        Value global = (*object)->origin;
        Shadows storage = (*object)->kind == OBJECT_GLOBAL
                              ? (Shadows)map_get(&derivation->storage_of, global)
                              : NULL;
        if (!storage || is_named(derivation, global) || is_shared_variable(global))
            continue;
        Layout layout = layout_of_global(derivation->types, *object);
        for (unsigned lane = 0; lane < derivation->width; lane++) {
            Value shadow = address_of_global(builder, storage[lane]);
            build_clear(builder, shadow, size_of_global(global));
            if (with_pointers)
                copy_pointer_runs(derivation, builder, &layout, shadow,
                                  address_of_global(builder, global), size_of_global(global));
        }
    }
}
