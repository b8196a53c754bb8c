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
} Version;

typedef VEC(Version) Versions;

static Interval build_interval(Builder builder, FunctionAnalyses *flow, const Loop *nest,
                               const Visit *visits, unsigned count) {
    Hull hull = build_hull(builder, flow, nest, visits, count);
    return (Interval){build_offset(builder, hull.first, hull.low),
                      build_offset(builder, hull.first, hull.high)};
}

static Version *version_for(Arena *arena, Versions *versions, const Loop *nest) {
    vec_each (version, versions)
        if (loop_contains(version->nest, nest))
            return version->nest == nest ? version : NULL;
    Value holds = constant_true(context_of(LLVMGetFirstInstruction(nest->header->block)));
    vec_push(arena, versions, (Version){.nest = nest, .are_apart = holds});
    return &vec_last(versions);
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

static bool version_in(Unit *unit, const Activity *activity, const Overwrites *overwrites,
                       const Routine *routine) {
    Builder builder = unit->builder;
    FunctionAnalyses *flow = analyses_create(routine->function);
    Tiles tiles = find_tiles(activity, overwrites, flow, routine);
    Versions versions = {0};
    vec_each (tile, &tiles) {
        Version *version =
            tile->may_alias_stores.count ? version_for(unit->arena, &versions, tile->nest) : NULL;
        if (!version)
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
            version->are_apart = LLVMBuildAnd(builder, version->are_apart, is_apart, "");
        }
        vec_push(unit->arena, &version->tiles, *tile);
    }
    analyses_dispose(flow);
    vec_each (version, &versions) {
        bridge_add_fallback_loop(version->nest->header->block, version->are_apart,
                                 keep_for_overlaps);
        position_before(builder, LLVMGetBasicBlockTerminator(version->nest->preheader->block));
        vec_each (tile, &version->tiles)
            promise_tile_apart(builder, tile);
    }
    if (versions.count)
        normalise(unit, routine->function);
    return versions.count > 0;
}

bool version_nests(Copy *copy, const Activity *activity, Pause pause) {
    if (copy->session->options.store_all || !copy->unit->target->has_fast_heap)
        return false;
    Overwrites overwrites = overwrites_open(activity->types, pause);
    bool changed = false;
    vec_each (routine, &activity->program->routines)
        if ((*routine)->loops.count)
            changed |= version_in(copy->unit, activity, &overwrites, *routine);
    overwrites_close(&overwrites);
    return changed;
}
