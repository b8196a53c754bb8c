/* The printer passes. They analyse each request's function as it is written, so that its names show:
 * nothing is inlined or simplified, beyond the form of its loops and returns. */
#include "plugin/driver.h"

#include "activity/activity.h"
#include "plugin/prepare/copy.h"

static bool has_body(Value function) { return !LLVMIsDeclaration(function); }

static void print_request(Unit *unit, Value call, Printer printer) {
    Request request;
    if (!request_read(unit, call, &request))
        return;
    const TypeFacts *types =
        analyse_types(program_build(unit, unit->arena, request.function, has_body), request.inputs,
                      COLLAPSE_AS_NEEDED);
    if (printer == PRINT_TYPES)
        print_types(types);
    else
        print_activity(analyse_activity(types, request.runtime_activity));
}

bool print_analysis(Module module, Printer printer) {
    Arena arena = {0};
    Unit unit = unit_open(&arena, module);
    each_function (function, module)
        if (has_body(function))
            normalise(&unit, function);
    each_function (function, module)
        each_instruction (call, function)
            if (is_request(call))
                print_request(&unit, call, printer);
    unit_close(&unit);
    arena_release(&arena);
    return true;
}
