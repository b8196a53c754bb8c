/* The hooks of Fortran: see fortran.h. */
#include "plugin/fortran/fortran.h"

#include "plugin/prepare/copy.h"

static bool has_entry_calls(Module module) {
    each_function (function, module)
        if (is_entry_point(function) || has_prefix(name_of(function), "__ad_stopped"))
            return true;
    return false;
}

static void open_module(Session *session) {
    size_t length = 0;
    if (strcmp(LLVMGetSourceFileName(session->unit->module, &length), "FIRModule") == 0)
        note_components(session->unit->module);
    if (has_entry_calls(session->unit->module))
        lower_entry_calls(session);
}

static void lower(Copy *copy, Value original, Value clone) {
    mend_tags(clone);
    replace_trampolines(copy->session, clone);
    apply_models(copy, original, clone);
}

const Feature fortran_feature = {.is_used_by = has_entry_calls,
                                 .open_module = open_module,
                                 .adopt_module = finish_wrappers,
                                 .lower = lower};
