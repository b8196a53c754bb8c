#include "ir/diagnostics.h"

#include "ir/bridge.h"
#include "ir/build.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <stdlib.h>

typedef LLVMMetadataRef Location;

enum { LONGEST_CHAIN = 12, MOST_OTHER_PLACES = 8 };

static Location own_location(Value instruction) {
    Location location = LLVMInstructionGetDebugLoc(instruction);
    return location && LLVMDILocationGetLine(location) ? location : NULL;
}

/* Optimisation leaves some instructions without a line. A neighbour's is the best that is left. */
static Location location_near(Value instruction) {
    for (Value after = instruction; after; after = LLVMGetNextInstruction(after))
        if (own_location(after))
            return own_location(after);
    for (Value before = instruction; before; before = LLVMGetPreviousInstruction(before))
        if (own_location(before))
            return own_location(before);
    return NULL;
}

static const char *spell_location(Arena *arena, Location location) {
    unsigned length = 0;
    LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
    const char *name = file ? LLVMDIFileGetFilename(file, &length) : "";
    return arena_format(arena, "%.*s:%u:%u", (int)length, name, LLVMDILocationGetLine(location),
                        LLVMDILocationGetColumn(location));
}

/* Of the C++ ABI, whose header is not C. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

const char *source_name(Arena *arena, Value function) {
    const char *name = name_of(function);
    if (has_prefix(name, "llvm."))
        return name;
    name = arena_format(arena, "%.*s", (int)strcspn(name, "."), name);
    char *demangled = has_prefix(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    name = demangled ? arena_format(arena, "%s", demangled) : name;
    free(demangled);
    return name;
}

typedef VEC(Location) Locations;

static void add_frames(Arena *arena, Locations *frames, Value instruction) {
    for (Location at = location_near(instruction); at; at = LLVMDILocationGetInlinedAt(at))
        if (LLVMDILocationGetLine(at))
            vec_push(arena, frames, at);
}

static bool is_in_system_header(const Unit *unit, Location location) {
    LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
    unsigned length = 0, folder_length = 0;
    const char *name = file ? LLVMDIFileGetFilename(file, &length) : "";
    const char *folder = file ? LLVMDIFileGetDirectory(file, &folder_length) : "";
    const char *path = arena_format(unit->arena, "%.*s", (int)length, name);
    const char *whole = arena_format(unit->arena, "%.*s/%s", (int)folder_length, folder, path);
    vec_each (system, &unit->system_folders)
        if (has_prefix(path, *system) || has_prefix(whole, *system))
            return true;
    return false;
}

/* The lines of a problem. */
typedef struct {
    Location header;  /* the innermost, if that is in a system header */
    Locations frames; /* the first of the user's own, then that of each call around it */
    bool is_shared;   /* the last stands for several entry calls */
} Trace;

static Trace trace_of(const Unit *unit, Problem problem, const Values *calls) {
    Trace trace = {0};
    Locations *frames = &trace.frames;
    add_frames(unit->arena, frames, problem.instruction);
    if (calls)
        vec_each (call, calls)
            add_frames(unit->arena, frames, *call);
    for (; frames->count > 1 && is_in_system_header(unit, frames->at[0]);
         frames->at++, frames->count--)
        trace.header = trace.header ? trace.header : frames->at[0];
    Value outermost = calls && calls->count ? vec_last(calls) : problem.instruction;
    trace.is_shared = has_mark(function_of(outermost), SERVES_SEVERAL);
    return trace;
}

static const char *compose(Arena *arena, Problem problem, const Trace *trace, const char *others) {
    const Locations *frames = &trace->frames;
    const char *text = problem.cause;
    if (trace->header)
        text = arena_format(arena, "%s\n  inside %s", text, spell_location(arena, trace->header));
    const char *previous = frames->count ? spell_location(arena, frames->at[0]) : "";
    for (unsigned i = 1; i < frames->count; i++) {
        const char *place = spell_location(arena, frames->at[i]);
        bool last = i + 1 == frames->count;
        if (strcmp(place, previous) != 0 && (i < LONGEST_CHAIN || last))
            text = arena_format(arena, "%s\n  called from %s", text, place);
        previous = place;
    }
    return arena_format(arena, "%s%s%s\n  way out: %s", text,
                        trace->is_shared ? "\n  or from an equal entry call" : "", others,
                        problem.way_out);
}

static const char *spell_first(Arena *arena, Problem problem, const Trace *trace) {
    return trace->frames.count ? spell_location(arena, trace->frames.at[0])
                               : spell_place(arena, problem.instruction);
}

/* Inlining and unrolling make many instructions of one line, so each message is given once. */
static bool is_new(Unit *unit, const char *place, const char *text) {
    const char *placed = arena_format(unit->arena, "%s %s", place, text);
    return set_add(unit->arena, &unit->said,
                   LLVMMDStringInContext2(unit->context, placed, strlen(placed)));
}

/* Only clang shows the line of a diagnostic without the IR type of its function. */
static void report(Unit *unit, Problem problem, const Values *calls, const char *others) {
    Arena *arena = unit->arena;
    Trace trace = trace_of(unit, problem, calls);
    Value outermost = calls && calls->count ? vec_last(calls) : problem.instruction;
    const char *text = compose(arena, problem, &trace, others),
               *place = spell_first(arena, problem, &trace);
    unit->failed = true;
    if (!is_new(unit, place, problem.cause))
        return;
    if (unit->is_in_compiler)
        bridge_report(function_of(outermost), trace.frames.count ? trace.frames.at[0] : NULL, text);
    else
        bridge_report_text(unit->module, arena_format(arena, "%s: error: %s", place, text));
}

void report_problem(Unit *unit, Problem problem, const Values *calls) {
    report(unit, problem, calls, "");
}

void report_cause(Unit *unit, const Occurrences *all) {
    Arena *arena = unit->arena;
    const char *others = "";
    unsigned count = 0;
    Set places = {0};
    vec_each (each, all) {
        Trace trace = trace_of(unit, each->problem, &each->calls);
        const char *place = spell_first(arena, each->problem, &trace);
        if (!set_add(arena, &places, LLVMMDStringInContext2(unit->context, place, strlen(place))) ||
            each == all->at || !is_new(unit, place, each->problem.cause))
            continue;
        if (++count <= MOST_OTHER_PLACES)
            others = arena_format(arena, "%s\n  also at %s", others, place);
    }
    if (count > MOST_OTHER_PLACES)
        others =
            arena_format(arena, "%s\n  and at %u more places", others, count - MOST_OTHER_PLACES);
    report(unit, all->at[0].problem, &all->at[0].calls, others);
}

void report_module_error(Unit *unit, const char *message) {
    bridge_report_text(unit->module, message);
    unit->failed = true;
}

void fail_assertion(const char *text, const char *file, int line) {
    bridge_give_up(arena_format(&(Arena){0},
                                "libad: internal error: '%s' does not hold at %s:%d\n"
                                "  way out: please report it, with this source file",
                                text, file, line));
}

void report_internal_error(Unit *unit, Value instruction, const char *what) {
    const char *cause = arena_format(unit->arena, "internal error: %s", what);
    report_problem(unit, (Problem){instruction, cause, "please report it, with this source file"},
                   NULL);
}

const char *describe_problem(Unit *unit, Problem problem, const Values *calls) {
    Arena *arena = unit->arena;
    Trace trace = trace_of(unit, problem, calls);
    return arena_format(arena, "%s: error: %s", spell_first(arena, problem, &trace),
                        compose(arena, problem, &trace, ""));
}

/* By the processor's time, so that a busy machine does not make a build talk. */
void report_progress(Unit *unit, const char *activity, Value function) {
    enum { SECONDS_OF_SILENCE = 20 };
    long seconds = (long)((clock() - unit->started) / CLOCKS_PER_SEC);
    if (seconds < unit->last_report + SECONDS_OF_SILENCE)
        return;
    unit->last_report = seconds;
    fprintf(stderr, "libad: still working after %ld s: %s '%s'\n", seconds, activity,
            source_name(unit->arena, function));
}

bool wants_remarks(const Unit *unit) { return bridge_wants_remarks(unit->context); }

void remark(Unit *unit, Value instruction, const char *text) {
    if (wants_remarks(unit) && is_new(unit, spell_place(unit->arena, instruction), text))
        bridge_remark(block_of(instruction), location_near(instruction), text);
}

unsigned line_near(Value instruction) {
    Location location = location_near(instruction);
    return location ? LLVMDILocationGetLine(location) : 0;
}

const char *spell_place(Arena *arena, Value instruction) {
    Location location = location_near(instruction);
    return location ? spell_location(arena, location)
                    : source_name(arena, function_of(instruction));
}

const char *with_place(Arena *arena, const char *cause, const char *what, Value instruction) {
    return arena_format(arena, "%s\n  %s at %s", cause, what, spell_place(arena, instruction));
}

Value problem_string(Unit *unit, Problem problem, const Values *calls) {
    return add_string(unit->module, describe_problem(unit, problem, calls));
}
