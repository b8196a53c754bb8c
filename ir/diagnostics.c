#include "ir/diagnostics.h"

#include "ir/bridge.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

typedef LLVMMetadataRef Location;

enum { LONGEST_CHAIN = 12 };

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

/* The problem's own line, then the line of each call around it. */
static Locations frames_of(Arena *arena, Problem problem, const Values *calls) {
    Locations frames = {0};
    add_frames(arena, &frames, problem.instruction);
    if (calls)
        vec_each (call, calls)
            add_frames(arena, &frames, *call);
    return frames;
}

static const char *compose(Arena *arena, Problem problem, const Locations *frames) {
    const char *text = problem.cause;
    const char *previous = frames->count ? spell_location(arena, frames->at[0]) : "";
    for (unsigned i = 1; i < frames->count; i++) {
        const char *place = spell_location(arena, frames->at[i]);
        bool last = i + 1 == frames->count;
        if (strcmp(place, previous) != 0 && (i < LONGEST_CHAIN || last))
            text = arena_format(arena, "%s\n  called from %s", text, place);
        previous = place;
    }
    return arena_format(arena, "%s\n  way out: %s", text, problem.way_out);
}

/* Inlining and unrolling make many instructions of one line, so each message is given once. */
static bool is_new(Unit *unit, Value instruction, const char *text) {
    const char *placed =
        arena_format(unit->arena, "%s %s", spell_place(unit->arena, instruction), text);
    return set_add(unit->arena, &unit->said,
                   LLVMMDStringInContext2(unit->context, placed, strlen(placed)));
}

static void report(Unit *unit, Problem problem, const Values *calls, bool is_error) {
    Locations frames = frames_of(unit->arena, problem, calls);
    Value outermost = calls && calls->count ? vec_last(calls) : problem.instruction;
    const char *text = compose(unit->arena, problem, &frames);
    if (is_new(unit, problem.instruction, text))
        bridge_report(function_of(outermost), frames.count ? frames.at[0] : NULL, text, is_error);
    unit->failed |= is_error;
}

void report_problem(Unit *unit, Problem problem, const Values *calls) {
    report(unit, problem, calls, true);
}

void warn_of_problem(Unit *unit, Problem problem, const Values *calls) {
    report(unit, problem, calls, false);
}

void report_module_error(Unit *unit, const char *message) {
    bridge_report_module_error(unit->module, message);
    unit->failed = true;
}

const char *describe_problem(Unit *unit, Problem problem, const Values *calls) {
    Arena *arena = unit->arena;
    Locations frames = frames_of(arena, problem, calls);
    const char *place = frames.count ? spell_location(arena, frames.at[0])
                                     : spell_place(arena, problem.instruction);
    return arena_format(arena, "%s: error: %s", place, compose(arena, problem, &frames));
}

bool wants_remarks(const Unit *unit) { return bridge_wants_remarks(unit->context); }

void remark(Unit *unit, Value instruction, const char *text) {
    if (wants_remarks(unit) && is_new(unit, instruction, text))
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
