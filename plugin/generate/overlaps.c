/* Reports the suspects of activity/suspects.c to runtime/overlaps.c, as seldom as possible.
 *
 * Accesses of one block at constant distances are one *site*. A site whose addresses move in even steps
 * is reported once before its nest. Any other keeps the least and the greatest offset that it reaches
 * from its base, and is reported after the outermost loop in which that base stays the same.
 *
 * Where all reports stand outside the root's loops, they wait until its end. They are then made only if
 * the hulls of two bases meet, so a small function pays a few comparisons. */
#include "plugin/generate/keep.h"

#include "access/hull.h"
#include "plugin/generate/mapped.h"
#include "rules/described.h"
#include "runtime/tape.h"

enum { LOOPS = 2, SITES_TRIED = 16, MOST_WAITING = 64 };

/* The arguments of `__ad_overlap_note_nest` that are computed. */
enum { BASE, OFFSET, DISTANCE, BYTES, STRIDES, PARTS = STRIDES + 2 * LOOPS };

typedef struct {
    const Suspect *first;
    int64_t low, high; /* its bytes, from the first's pointer; equal if they are not constant */
    uint64_t words;
    SiteKind kind;
    Value base;
    const Loop *loop; /* the outermost in which that stays the same, or null */
    Value constant;   /* its `OverlapSite` */
    Value slots[PARTS];
} Site;

typedef struct {
    Derivation *derivation;
    const Program *program;
    Builder builder;
    Context context;
    FunctionAnalyses *flow;
    VEC(Site) sites;
    Value own_records; /* if the reports wait: a stack slot, so that the tape stays unused */
} Checker;

static Value number(const Checker *c, int64_t value) { return constant_i64(c->context, value); }

Value overlaps_on(Builder builder, Value tape) {
    return build_offset(builder, tape, constant_i64(context_of(tape), offsetof(Tape, overlaps)));
}

/* Where the runtime's records are, for the function that the builder is in. */
static Value records_at(const Checker *c, Value instruction) {
    return c->own_records ? c->own_records
                          : overlaps_on(c->builder, tape_at(c->derivation, instruction));
}

/* Sites. */

/* 0 unless it is a constant that a site can hold. */
static int64_t fixed_bytes(const Suspect *suspect) {
    Value instruction = suspect->instruction;
    if (suspect->operand < 0)
        return OVERLAP_WORD;
    int64_t bytes = is_load_or_store(instruction)          ? accessed_bytes(instruction)
                    : call_kind(instruction) == CALL_RULED ? 0
                                                           : constant_size(instruction);
    return bytes <= OVERLAP_SPAN ? bytes : 0;
}

static uint64_t words_of(int64_t bytes) {
    return UINT64_MAX >> (64 - (bytes < OVERLAP_WORD ? 1 : bytes / OVERLAP_WORD));
}

static bool join_site(const Checker *c, Site *site, const Suspect *suspect) {
    const Suspect *first = site->first;
    int64_t low = 0, bytes = fixed_bytes(suspect);
    if (!site->words || !bytes || first->kind.flags != suspect->kind.flags ||
        first->kind.name != suspect->kind.name ||
        block_of(first->instruction) != block_of(suspect->instruction) || first->operand < 0 ||
        !scev_is_number(scev_minus(c->flow, scev_of(c->flow, suspect->pointer),
                                   scev_of(c->flow, first->pointer)),
                        &low) ||
        low % OVERLAP_WORD || low < site->high - OVERLAP_SPAN ||
        low > site->low + OVERLAP_SPAN - bytes - OVERLAP_WORD)
        return false;
    if (low < site->low) {
        site->words <<= (site->low - low) / OVERLAP_WORD;
        site->low = low;
    }
    site->words |= words_of(bytes) << (low - site->low) / OVERLAP_WORD;
    site->kind.last = suspect->kind.last;
    site->kind.flags |= SITE_LASTS;
    site->high = low + bytes > site->high ? low + bytes : site->high;
    return true;
}

static void add_to_sites(Checker *c, const Suspect *suspect) {
    for (unsigned i = c->sites.count; i > 0 && i + SITES_TRIED > c->sites.count; i--)
        if (join_site(c, &c->sites.at[i - 1], suspect))
            return;
    int64_t bytes = fixed_bytes(suspect);
    Site site = {
        suspect, 0, bytes, bytes ? words_of(bytes) : 0, suspect->kind, .base = suspect->pointer};
    for (const Loop *loop = bytes ? loop_of(c->program, suspect->instruction) : NULL; loop;
         loop = loop->parent) {
        Value base = invariant_base(c->program, loop, suspect->pointer);
        if (!base)
            break;
        site.base = base;
        site.loop = loop;
        site.kind.flags |= SITE_LASTS;
    }
    vec_push(c->derivation->arena, &c->sites, site);
}

static Value build_constant(const Derivation *derivation, Value at, const char *place,
                            uint64_t words, SiteKind kind) {
    Unit *unit = derivation->unit;
    Type narrow = LLVMInt16TypeInContext(unit->context);
    Value members[] = {problem_string(unit, (Problem){at, "\t", ""}, NULL),
                       add_string(unit->module, place),
                       build_i64(derivation, (int64_t)words),
                       LLVMConstInt(narrow, kind.flags, false),
                       LLVMConstInt(narrow, kind.name, false),
                       LLVMConstInt(narrow, kind.first, false),
                       LLVMConstInt(narrow, kind.last, false)};
    Value value = LLVMConstStructInContext(unit->context, members, COUNT_OF(members), false);
    return add_constant(unit->module, value, "ad.site");
}

/* They share their sites, and so have no lines. A claim may come before its loop. */
void find_watched_sites(Derivation *derivation) {
    Map site_of = {0};
    vec_each (suspect, &derivation->activity->suspects) {
        SiteKind kind = suspect->kind;
        if (!suspect->is_watched)
            continue;
        kind.flags |= loop_of(derivation->program, suspect->instruction) ? SITE_LASTS : 0;
        uint64_t bits = 0;
        memcpy(&bits, &kind, sizeof kind);
        const void *key = build_i64(derivation, (int64_t)bits);
        if (!map_get(&site_of, key))
            map_set(derivation->arena, &site_of, key,
                    build_constant(derivation, derivation->request->call,
                                   "a line that reaches a context", 1, kind));
        map_set(derivation->arena, &derivation->claims.watched_site_of, suspect->instruction,
                map_get(&site_of, key));
    }
}

/* Reports. */

static Value build_distance(const Checker *c, const Site *site) {
    Derivation *derivation = c->derivation;
    const Suspect *suspect = site->first;
    if (suspect->is_mapped && uses_map(derivation->activity))
        return number(c, DISTANCE_MAPPED);
    if (suspect->kind.flags & SITE_INTEGER || !needs_shadow(derivation->activity, site->base))
        return number(c, DISTANCE_CONSTANT);
    if (is_interleaved(derivation, site->base))
        return number(c, DISTANCE_INTERLEAVED);
    Value place = LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(c->builder));
    Value shadow = first_shadow(derivation, c->builder, site->base, place);
    Value distance = bytes_between(c->builder, site->base, shadow);
    if (!may_be_mapped(derivation->activity, site->base))
        return distance;
    Value is_mapped = build_runtime_call(derivation, "__ad_map_holds", &shadow);
    return LLVMBuildSelect(c->builder, LLVMBuildIsNotNull(c->builder, is_mapped, ""),
                           number(c, DISTANCE_MAPPED), distance, "");
}

static void call_with_parts(const Checker *c, const Site *site, const char *name,
                            const Value *parts) {
    Value arguments[2 + PARTS] = {records_at(c, site->first->instruction), site->constant};
    memcpy((void *)(arguments + 2), (const void *)parts, PARTS * sizeof *parts);
    build_runtime_call(c->derivation, name, arguments);
}

/* Where the builder is. The parts that are null are those of a site that runs once at its base. */
static void report(const Checker *c, Site *site, Value *parts) {
    bool is_single = site->words && !parts[BYTES];
    parts[BASE] = site->base;
    parts[DISTANCE] = build_distance(c, site);
    parts[OFFSET] = LLVMBuildAdd(c->builder, parts[OFFSET] ? parts[OFFSET] : number(c, 0),
                                 number(c, site->low), "");
    parts[BYTES] = parts[BYTES] ? parts[BYTES] : number(c, site->high - site->low);
    for (unsigned i = STRIDES; i < PARTS; i++)
        parts[i] = parts[i] ? parts[i] : number(c, (i - STRIDES) % 2);
    Value at = site->first->instruction;
    if (!site->constant)
        site->constant = build_constant(c->derivation, at, spell_place(c->derivation->arena, at),
                                        site->words, site->kind);
    if (!c->own_records)
        call_with_parts(c, site, is_single ? "__ad_overlap_note" : "__ad_overlap_note_nest", parts);
    for (unsigned i = 0; c->own_records && i < PARTS; i++) {
        if (!site->slots[i])
            site->slots[i] = build_entry_alloca(c->builder, LLVMTypeOf(parts[i]));
        LLVMBuildStore(c->builder, LLVMBuildFreeze(c->builder, parts[i], ""), site->slots[i]);
    }
}

static Value bytes_if(const Checker *c, const Site *site, Value has_run) {
    return LLVMBuildSelect(c->builder, has_run, number(c, site->high - site->low), number(c, 0),
                           "");
}

/* A rule that does not say how far it reaches is taken to touch its first number. */
static void report_in_place(const Checker *c, Site *site) {
    Value instruction = site->first->instruction, parts[PARTS] = {0};
    position_before(c->builder, instruction);
    if (!site->words) {
        Value bytes =
            build_operand_bytes(c->derivation, instruction, (unsigned)site->first->operand);
        parts[BYTES] = bytes ? bytes : number(c, OVERLAP_WORD);
    }
    report(c, site, parts);
}

/* A report touches no memory, so it may hold what an aborted nest never reaches. */
static bool report_before(const Checker *c, Site *site, const Survey *survey) {
    Value access = site->first->instruction, parts[PARTS] = {0};
    Footprint all;
    if (site->first->pointer != accessed_pointer(access) ||
        !find_footprint_unless_aborted(survey, access, &all) ||
        !build_repetitions(c->flow, site->loop, &all, parts + STRIDES, LOOPS))
        return false;
    Value start = scev_build(c->flow, all.start, site->loop->header->block);
    position_before(c->builder, LLVMGetBasicBlockTerminator(site->loop->preheader->block));
    parts[OFFSET] = bytes_between(c->builder, site->base, start);
    parts[BYTES] = bytes_if(c, site, build_all_hold(c->builder, &all.conditions));
    report(c, site, parts);
    return true;
}

/* What all of its offsets differ by a multiple of. */
static int64_t common_stride(const Site *site) {
    Offset offset = {0};
    Value at = site->first->pointer;
    for (; at != site->base && LLVMIsAGetElementPtrInst(at); at = operand(at, 0))
        add_steps(&offset, at);
    return at == site->base && offset.stride ? offset.stride : OVERLAP_WORD;
}

static void report_after(const Checker *c, Site *site, const Survey *survey) {
    Builder builder = c->builder;
    site->kind.flags |= SITE_IRREGULAR;
    Watermarks marks =
        track_offsets(builder, survey, site->first->instruction, site->first->pointer, site->base);
    vec_each (exit, &site->loop->exits) {
        position_before(builder, first_non_phi(exit->to->block));
        Value low = load_slot(builder, marks.low), high = load_slot(builder, marks.high);
        Value parts[PARTS] = {[OFFSET] = low, [STRIDES] = number(c, common_stride(site))};
        Value steps =
            LLVMBuildUDiv(builder, LLVMBuildSub(builder, high, low, ""), parts[STRIDES], "");
        parts[STRIDES + 1] = LLVMBuildAdd(builder, steps, number(c, 1), "");
        parts[BYTES] = bytes_if(c, site, LLVMBuildICmp(builder, LLVMIntSLE, low, high, ""));
        report(c, site, parts);
    }
}

/* Reports that wait. */

/* All that the sites of one base have touched. */
typedef struct {
    Value base, distance;
    Interval range;
    unsigned flags;
} Reach;

typedef VEC(Reach) Reaches;

/* Ranges count from `origin`, so that an outer derivative does not take them for addresses. */
static void add_reach(const Checker *c, Reaches *reaches, const Site *site, const Value *parts,
                      Value origin) {
    Builder builder = c->builder;
    Value low =
        LLVMBuildAdd(builder, bytes_between(builder, origin, parts[BASE]), parts[OFFSET], "");
    Interval own = {low, LLVMBuildAdd(builder, low, parts[BYTES], "")};
    for (const Value *loop = parts + STRIDES; loop < parts + PARTS; loop += 2) {
        Value last = LLVMBuildSub(builder, loop[1], number(c, 1), "");
        own = sweep_interval(builder, own, LLVMBuildMul(builder, loop[0], last, ""));
    }
    Value has_run = LLVMBuildIsNotNull(builder, parts[BYTES], "");
    own = (Interval){LLVMBuildSelect(builder, has_run, own.low, number(c, INT64_MAX / 4), ""),
                     LLVMBuildSelect(builder, has_run, own.high, number(c, -INT64_MAX / 4), "")};
    vec_each (reach, reaches)
        if (reach->base == base_of(site->base)) {
            reach->range = join_intervals(builder, reach->range, own);
            reach->distance = LLVMBuildOr(builder, reach->distance, parts[DISTANCE], "");
            reach->flags |= site->kind.flags;
            return;
        }
    vec_push(c->derivation->arena, reaches,
             (Reach){base_of(site->base), parts[DISTANCE], own, site->kind.flags});
}

/* Negative if they meet. The vectoriser of LLVM 22 makes invalid code of some large trees of booleans. */
static Value build_meeting(Builder builder, Interval a, Interval b) {
    Value below = LLVMBuildSub(builder, b.low, a.high, "");
    return LLVMBuildAnd(builder, below, LLVMBuildSub(builder, a.low, b.high, ""), "");
}

/* Negative if they may conflict. Equal distances are right, unless both are those of constants. */
static Value build_conflict(const Checker *c, const Reach *a, const Reach *b) {
    Builder builder = c->builder;
    Value shift = LLVMBuildSub(builder, b->distance, a->distance, "");
    Value meeting = build_meeting(builder, a->range, b->range);
    if (a->flags & b->flags & SITE_INPUT)
        meeting = LLVMBuildOr(
            builder, meeting,
            build_meeting(builder, a->range, shift_interval(builder, b->range, shift)), "");
    Value differs = LLVMBuildOr(builder, LLVMBuildIsNotNull(builder, shift, ""),
                                LLVMBuildIsNull(builder, a->distance, ""), "");
    return LLVMBuildSelect(builder, differs, meeting, number(c, 0), "");
}

static void report_waiting(const Checker *c, Value exit) {
    Builder builder = c->builder;
    Value(*parts)[PARTS] = arena_allocate(c->derivation->arena, c->sites.count * sizeof *parts);
    position_before(builder, exit);
    Value records = records_at(c, exit);
    Reaches reaches = {0};
    for (unsigned i = 0; i < c->sites.count; i++) {
        for (unsigned k = 0; k < PARTS; k++) {
            Value slot = c->sites.at[i].slots[k];
            position_after(builder, slot);
            LLVMBuildStore(builder, LLVMConstNull(LLVMGetAllocatedType(slot)), slot);
            position_before(builder, exit);
            parts[i][k] = load_slot(builder, slot);
        }
        add_reach(c, &reaches, &c->sites.at[i], parts[i], records);
    }
    Value conflicts = number(c, 0);
    vec_each (a, &reaches)
        for (const Reach *b = reaches.at; b < a; b++)
            if ((a->flags | b->flags) & SITE_WRITES ||
                ((a->flags | b->flags) & SITE_CONTEXT && (a->flags | b->flags) & SITE_INPUT))
                conflicts = LLVMBuildOr(builder, conflicts, build_conflict(c, a, b), "");
    Value any = LLVMBuildICmp(builder, LLVMIntSLT, conflicts, number(c, 0), "");
    build_runtime_call(c->derivation, "__ad_overlap_open", (Value[]){records, any});
    for (unsigned i = 0; i < c->sites.count; i++)
        call_with_parts(c, &c->sites.at[i], "__ad_overlap_note_nest", parts[i]);
}

/* The whole. */

static bool can_wait(const Checker *c) {
    const Routine *root = program_root(c->program);
    vec_each (site, &c->sites) {
        Value instruction = site->first->instruction;
        if (function_of(instruction) != root->function ||
            (site->loop ? site->loop->parent : loop_of(c->program, instruction)))
            return false;
    }
    return root->runs_once && c->sites.count <= MOST_WAITING &&
           !c->derivation->request->wrts.count && !c->derivation->claims.watched_site_of.count;
}

/* The function's own memory is reported too, where a pointer may lead to either. It may lie where other
 * memory has been, which matters unless all of that is mapped. */
static Values find_allocations(const Checker *c) {
    const TypeFacts *types = c->derivation->types;
    Set reported = {0};
    bool is_any_collapsed = c->derivation->claims.watched_site_of.count, may_differ = false;
    vec_each (site, &c->sites)
        vec_each (target, targets_of(types, site->first->pointer)) {
            set_add(c->derivation->arena, &reported, target->object);
            is_any_collapsed |= is_collapsed(target->object);
        }
    Values allocations = {0};
    vec_each (entry, &types->memory.objects) {
        const Object *object = *entry;
        if (object->home || !may_hold(object, KINDS_FLOATING) ||
            !(is_collapsed(object) ? is_any_collapsed : set_has(&reported, object)) ||
            (is_static_alloca(object->origin) &&
             function_of(object->origin) == program_root(c->program)->function))
            continue;
        vec_push(c->derivation->arena, &allocations, object->origin);
        may_differ |= !object->is_mapped;
    }
    vec_each (instruction, &c->program->instructions) {
        Value freed = heap_operand(c->program, *instruction);
        if (freed)
            vec_each (target, targets_of(types, freed))
                may_differ |= !target->object->is_mapped && target->object->home & ~WORLD_CONSTANT;
    }
    return may_differ ? allocations : (Values){0};
}

static void forget(const Checker *c, Value allocation, Value start) {
    position_after(c->builder, start);
    start = pick_lane(c->derivation, c->builder, start, 0);
    /* The model of `realloc` copies all that the allocator has handed out. */
    bool may_be_resized = LLVMGetNamedFunction(c->derivation->unit->module, "__ad_usable_size") &&
                          has_trait(c->program, allocation, TRAIT_RESIZABLE);
    Value bytes = may_be_resized
                      ? build_runtime_call(c->derivation, "__ad_usable_size", &allocation)
                      : build_size(c->builder, allocation);
    build_runtime_call(c->derivation, "__ad_overlap_forget",
                       (Value[]){records_at(c, allocation), start, bytes});
}

static void open_at_entry(const Checker *c, Value exit) {
    Derivation *derivation = c->derivation;
    Value root = function_of(exit);
    build_runtime_call(derivation, "__ad_overlap_open",
                       (Value[]){records_at(c, exit), number(c, true)});
    for (unsigned i = 0; derivation->claims.watched_site_of.count && i < LLVMCountParams(root);
         i++) {
        const Object *object = object_of(derivation->types, LLVMGetParam(root, i));
        if (object && !object->is_mapped)
            build_runtime_call(derivation, "__ad_overlap_watch",
                               (Value[]){body_of(derivation, root)->tape, LLVMGetParam(root, i)});
    }
}

/* Both passes go by routine, which needs only one `flow` at a time. */
static void enter_function_of(Checker *c, Value instruction, Value *current) {
    if (function_of(instruction) == *current)
        return;
    analyses_dispose(c->flow);
    c->flow = analyses_create(*current = function_of(instruction));
}

void report_suspects(Derivation *derivation) {
    const Routine *root = program_root(derivation->program);
    Context context = derivation->unit->context;
    Checker c = {derivation, derivation->program, derivation->builder, .context = context};
    Value function = NULL;
    if (!root->exit || !derivation->activity->suspects.count)
        return;
    vec_each (suspect, &derivation->activity->suspects) {
        if (suspect->is_watched || (!is_reverse(derivation) && suspect->kind.flags & SITE_INTEGER))
            continue;
        enter_function_of(&c, suspect->instruction, &function);
        add_to_sites(&c, suspect);
    }
    Values allocations = find_allocations(&c);
    position_at_entry(c.builder, root->function);
    if (!allocations.count && can_wait(&c))
        c.own_records = in_new_slot(c.builder, LLVMConstNull(pointer_type(context)));
    vec_each (site, &c.sites) {
        enter_function_of(&c, site->first->instruction, &function);
        Survey survey = {c.program, c.flow, site->loop ? site->loop->parent : NULL, site->loop};
        if (!site->loop)
            report_in_place(&c, site);
        else if (!report_before(&c, site, &survey))
            report_after(&c, site, &survey);
    }
    analyses_dispose(c.flow);
    vec_each (allocation, &allocations) {
        forget(&c, *allocation, *allocation);
        /* Its shadow too may lie where another has been. */
        if (needs_shadow(derivation->activity, *allocation) &&
            !may_be_mapped(derivation->activity, *allocation))
            forget(&c, *allocation, shadow_of(derivation, *allocation, *allocation));
    }
    Value exit = LLVMGetBasicBlockTerminator(root->exit->block);
    position_at_entry(c.builder, root->function);
    (c.own_records ? report_waiting : open_at_entry)(&c, exit);
    position_before(c.builder, exit);
    build_runtime_call(derivation, "__ad_overlap_close", (Value[]){records_at(&c, exit)});
}
