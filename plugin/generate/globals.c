/* The shadow of a global is a global of the derivative's own, which every call resets. It is thus as
 * thread-safe as the function that writes the primal. A global that the entry call names has the
 * caller's shadow instead, whose address waits in a slot of the thread's. A mapped one has its
 * shadow in the map. */
#include "plugin/generate/mapped.h"

#include "access/hull.h"

static bool is_named(const Derivation *derivation, Value global) {
    return caller_sees_shadow(object_of(derivation->types, global));
}

Value size_of_global(Value global) {
    return constant_i64(context_of(global),
                        allocated_bytes(module_of(global), LLVMGlobalGetValueType(global)));
}

/* The address of the variables that hold its shadows, or their addresses. Null if it has none yet. */
static Value find_storage(Derivation *derivation, Builder builder, Value global, bool creates) {
    Value *storage = (Value *)map_get(&derivation->shadows.storage_of, global), lanes[WIDEST] = {0};
    if (!storage && !creates)
        return NULL;
    bool is_slot = is_named(derivation, global), is_new = !storage;
    Type type = is_slot ? LLVMTypeOf(global) : LLVMGlobalGetValueType(global);
    storage = is_new ? arena_array(derivation->arena, Value, derivation->width) : storage;
    map_set(derivation->arena, &derivation->shadows.storage_of, global, (void *)storage);
    for (unsigned lane = 0; lane < derivation->width; lane++) {
        if (is_new) {
            storage[lane] =
                LLVMAddGlobal(derivation->unit->module, type,
                              arena_format(derivation->arena, "%s.shadow", name_of(global)));
            LLVMSetLinkage(storage[lane], LLVMInternalLinkage);
            LLVMSetInitializer(storage[lane], LLVMConstNull(type));
            LLVMSetThreadLocal(storage[lane], is_slot || LLVMIsThreadLocal(global));
        }
        lanes[lane] = address_of_global(builder, storage[lane]);
    }
    return bundle(derivation, builder, lanes);
}

Value global_shadow(Derivation *derivation, Body *body, Value global) {
    const Object *object = targets_of(derivation->types, global)->at[0].object;
    Value shadow = map_get(&body->global_shadows, global);
    if (shadow)
        return shadow;
    Builder builder = LLVMCreateBuilderInContext(derivation->unit->context);
    position_at_entry(builder, body->routine->function);
    shadow = object->is_mapped
                 ? find_in_map(derivation, builder, body->tape, address_of_global(builder, global))
                 : shadow_by_feature(derivation, builder, body->tape, object, object->origin, NULL);
    if (!shadow) {
        shadow = find_storage(derivation, builder, object->origin, true);
        if (is_named(derivation, object->origin))
            shadow = LLVMBuildLoad2(builder, LLVMTypeOf(global), shadow, "");
    }
    map_set(derivation->arena, &body->global_shadows, global, shadow);
    LLVMDisposeBuilder(builder);
    return shadow;
}

Value build_is_inside(Builder builder, Value pointer, Value global, Value *offset) {
    *offset = bytes_between(builder, address_of_global(builder, global), pointer);
    return LLVMBuildICmp(builder, LLVMIntULT, *offset, size_of_global(global), "");
}

void bind_named_global(Derivation *derivation, Value global, Value shadow) {
    Value slot = find_storage(derivation, derivation->builder, global, false);
    if (slot)
        LLVMBuildStore(derivation->builder, shadow, slot);
}

void reset_global_shadows(Derivation *derivation, Builder builder, bool with_pointers) {
    vec_each (object, &derivation->types->memory.objects) {
        Value global = (*object)->origin;
        Value shadow = (*object)->kind == OBJECT_GLOBAL && !is_named(derivation, global)
                           ? find_storage(derivation, builder, global, false)
                           : NULL;
        if (!shadow)
            continue;
        Layout layout = layout_of_global(derivation->types, *object);
        build_clear(builder, shadow, size_of_global(global));
        if (with_pointers)
            copy_pointer_runs(derivation, builder, &layout, shadow,
                              address_of_global(builder, global), size_of_global(global));
    }
}
