/* A tile can be copied only if its nest does not write there, which often only run time can tell:
 * the arrays are the caller's, or slices of one workspace. Such a nest gets a second version for
 * when they overlap, and the first says in its metadata that they do not. */
#include "plugin/prepare/copy.h"

#include "activity/tiles.h"
#include "ir/metadata.h"

typedef struct {
    const Loop *nest;
    Value are_apart;
    Tiles tiles;
} Separation;

typedef VEC(Separation) Separations;

static Interval build_interval(Builder builder, FunctionAnalyses *flow, const Loop *nest,
                               const Visit *visits, unsigned count) {
    Hull hull = build_hull(builder, flow, nest, visits, count);
    return (Interval){build_offset(builder, hull.first, hull.low),
                      build_offset(builder, hull.first, hull.high)};
}

static Separation *separation_for(Arena *arena, Separations *separations, const Loop *nest) {
    vec_each (separation, separations)
        if (loop_contains(separation->nest, nest))
            return separation->nest == nest ? separation : NULL;
    Value holds = constant_true(context_of(LLVMGetFirstInstruction(nest->header->block)));
    vec_push(arena, separations, (Separation){.nest = nest, .are_apart = holds});
    return &vec_last(separations);
}

static void promise_tile_apart(Builder builder, const Tile *tile) {
    Context context = builder_context(builder);
    LLVMMetadataRef scope = NULL;
    bridge_new_alias_scopes(context, &scope, 1);
    LLVMMetadataRef list = LLVMMDNodeInContext2(context, &scope, 1);
    LLVMMetadataRef none = LLVMMDNodeInContext2(context, NULL, 0);
    declare_scope(builder, list);
    vec_each (load, &tile->loads)
        bridge_add_alias_scopes(load->access, list, none);
    vec_each (store, &tile->may_alias_stores)
        bridge_add_alias_scopes(store->access, none, list);
}

static bool separate_in(Unit *unit, const Activity *activity, const Overwrites *overwrites,
                        const Routine *routine) {
    Builder builder = unit->builder;
    FunctionAnalyses *flow = analyses_create(routine->function);
    Tiles tiles = find_tiles(activity, overwrites, flow, routine);
    Separations separations = {0};
    vec_each (tile, &tiles) {
        Separation *separation = tile->may_alias_stores.count
                                     ? separation_for(unit->arena, &separations, tile->nest)
                                     : NULL;
        if (!separation)
            continue;
        remark(unit, tile->loads.at[0].access,
               arena_format(
                   unit->arena,
                   "checks at run time that the array which is read here lies apart from the one "
                   "written at %s",
                   spell_place(unit->arena, tile->may_alias_stores.at[0].access)));
        /* Where nothing is touched the bounds mean nothing, and neither does the choice of a version. */
        Interval read =
            build_interval(builder, flow, tile->nest, tile->loads.at, tile->loads.count);
        vec_each (store, &tile->may_alias_stores) {
            Interval written = build_interval(builder, flow, tile->nest, store, 1);
            Value is_apart = LLVMBuildFreeze(builder, build_are_apart(builder, read, written), "");
            separation->are_apart = LLVMBuildAnd(builder, separation->are_apart, is_apart, "");
        }
        vec_push(unit->arena, &separation->tiles, *tile);
    }
    analyses_dispose(flow);
    vec_each (separation, &separations) {
        bridge_add_fallback_loop(separation->nest->header->block, separation->are_apart,
                                 keep_for_overlaps);
        position_before(builder, LLVMGetBasicBlockTerminator(separation->nest->preheader->block));
        vec_each (tile, &separation->tiles)
            promise_tile_apart(builder, tile);
    }
    if (separations.count)
        normalise(unit, routine->function);
    return separations.count > 0;
}

bool separate_tiles(Copy *copy, const Activity *activity, Pause pause) {
    if (copy->session->options.store_all || !copy->unit->target->has_fast_heap)
        return false;
    Overwrites overwrites = overwrites_open(activity->types, pause);
    bool changed = false;
    vec_each (routine, &activity->program->routines)
        if ((*routine)->loops.count)
            changed |= separate_in(copy->unit, activity, &overwrites, *routine);
    overwrites_close(&overwrites);
    return changed;
}
