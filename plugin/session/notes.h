/* What only the front end knows of a file. It is kept in the module, and so survives a link. */
#ifndef AD_PLUGIN_SESSION_NOTES_H
#define AD_PLUGIN_SESSION_NOTES_H

#include "plugin/session/session.h"

typedef enum {
    NOTE_CALLEE_FLOW,    /* see callees.c */
    NOTE_SYSTEM_FOLDERS, /* of headers, where no error should stand */
    NOTE_NAMESAKES,      /* see frontend/namesakes.cpp */
} Note;

typedef VEC(char *) Lines;

void record_notes(Session *session);
/* The lines of all files. The module keeps none of them. */
Lines take_note(Unit *unit, Note note);

#endif
