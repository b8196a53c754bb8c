#include "plugin/session/hooks.h"

const char *flag_value(const Session *session, const char *name) {
    for (const Flag *flag = session->options.flags; flag; flag = flag->earlier) {
        Name rest = name_from(flag->word);
        if (drop_prefix(&rest, name) && (!rest.length || drop_prefix(&rest, "=")))
            return rest.text;
    }
    return NULL;
}

Value source_body(const Session *session, Value function) {
    Value pristine = map_get(&session->pristine_of, function);
    return pristine ? pristine : function;
}

Values calls_into_derivatives(const Session *session) {
    Arena *arena = session->unit->arena;
    Set generated = {0};
    Values calls = {0};
    vec_each (function, &session->generated)
        set_add(arena, &generated, *function);
    vec_each (function, &session->generated)
        each_use (use, *function) {
            Value call = LLVMGetUser(use);
            if (LLVMIsACallInst(call) && callee_of(call) == *function &&
                !set_has(&generated, function_of(call)))
                add_once(arena, &calls, call);
        }
    return calls;
}
