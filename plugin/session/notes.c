#include "plugin/session/notes.h"

#include "ir/bridge.h"

static const char *const names[] = {"ad.callee.flow", "ad.system.folders", "ad.namesakes"};

static void record(Unit *unit, Note note, const char *lines) {
    if (!lines || !*lines)
        return;
    LLVMMetadataRef text = LLVMMDStringInContext2(unit->context, lines, strlen(lines));
    LLVMAddNamedMetadataOperand(
        unit->module, names[note],
        LLVMMetadataAsValue(unit->context, LLVMMDNodeInContext2(unit->context, &text, 1)));
}

void record_notes(Session *session) {
    record(session->unit, NOTE_CALLEE_FLOW, session->options.callee_flow);
    record(session->unit, NOTE_SYSTEM_FOLDERS, session->options.system_folders);
    record(session->unit, NOTE_NAMESAKES, session->options.namesakes);
}

Lines take_note(Unit *unit, Note note) {
    unsigned count = LLVMGetNamedMetadataNumOperands(unit->module, names[note]);
    Value *entries = arena_array(unit->arena, Value, count);
    LLVMGetNamedMetadataOperands(unit->module, names[note], entries);
    Lines lines = {0};
    Set seen = {0};
    for (unsigned i = 0; i < count; i++) {
        if (!set_add(unit->arena, &seen, entries[i]))
            continue;
        unsigned length = 0;
        const char *text = LLVMGetMDString(operand(entries[i], 0), &length);
        char *rest = arena_format(unit->arena, "%.*s", (int)length, text);
        for (char *line = NULL; (line = strtok_r(rest, "\n", &rest));)
            vec_push(unit->arena, &lines, line);
    }
    bridge_erase_named_metadata(unit->module, names[note]);
    return lines;
}
