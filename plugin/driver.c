/* Serves the requests of a module, the innermost first, and then finishes all derivatives together. */
#include "plugin/driver.h"

#include "ir/bridge.h"
#include "plugin/expand/expansion.h"
#include "plugin/generate/entry.h"
#include "plugin/generate/environment.h"
#include "plugin/generate/mapped.h"
#include "plugin/prepare/copy.h"
#include "plugin/prepare/link_time.h"
#include "plugin/session/callees.h"
#include "plugin/session/families.h"
#include "plugin/session/notes.h"
#include "plugin/session/sharing.h"
#include "plugin/session/user_rules.h"
#include "plugin/stages.h"
#include "plugin/tune/tune.h"
#include "rules/operators.h"
#include "rules/scalar.h"
#include "rules/symbol.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>

/* A fault of the plugin's own must not reach the user as a crash or as wrong code. */
static bool check_function(Session *session, Value place, Value function) {
    bool shows = session->options.show_invalid;
    if (!LLVMVerifyFunction(function, shows ? LLVMPrintMessageAction : LLVMReturnStatusAction))
        return true;
    if (shows)
        LLVMDumpValue(function);
    if (!session->unit->failed)
        report_internal_error(session->unit, place, "libad made invalid code for this derivative");
    bridge_delete_body(function);
    return false;
}

/* Returns what takes the call's place, or null after an error. */
static Value build_derivative(Session *session, const Request *request) {
    if (request->mode == MODE_ADJOINT)
        return build_second_half_entry(session, request);
    unsigned first = session->generated.count;
    session->depth++;
    Value result = derive(session, request);
    session->depth--;
    for (unsigned i = first; i < session->generated.count; i++)
        if (check_function(session, request->call, session->generated.at[i]))
            clean_derivative(session->generated.at[i]);
    return result;
}

static void open_request(Session *session, Value call) {
    set_add(session->unit->arena, &session->open_requests, call);
}

/* Without a result, after an error, a zero takes the call's place. */
static void close_request(Session *session, Value call, Value result) {
    set_remove(session->unit->arena, &session->open_requests, call);
    replace_instruction(
        call, result || is_void(LLVMTypeOf(call)) ? result : LLVMConstNull(LLVMTypeOf(call)));
}

static bool serve_request(Session *session, Value call);

/* The simpler requests share a function, so an error in one would be repeated by the others. */
static bool serve_by_expansion(Session *session, const Request *request) {
    Values simpler = {0};
    close_request(session, request->call, expand_request(session, request, &simpler));
    vec_each (call, &simpler)
        open_request(session, *call);
    bool is_served = true;
    vec_each (call, &simpler)
        if (is_served)
            is_served = serve_request(session, *call);
        else
            close_request(session, *call, NULL);
    return is_served;
}

static bool serve_request(Session *session, Value call) {
    Request request;
    open_request(session, call);
    bool is_valid = request_read(session->unit, call, &request);
    if (is_valid && is_expanded(&request))
        return serve_by_expansion(session, &request);
    Value result = is_valid ? build_derivative(session, &request) : NULL;
    close_request(session, call, result);
    return result != NULL;
}

static Value first_waiting_request(const Session *session, Value function) {
    each_instruction (instruction, function)
        if (is_request(instruction) && !set_has(&session->open_requests, instruction))
            return instruction;
    return NULL;
}

/* Serving one request may serve others of the same function, so the search starts over. */
static void serve_requests(Session *session, Value function) {
    for (Value call = NULL; (call = first_waiting_request(session, function));)
        serve_request(session, call);
}

static Values functions_with_requests(Unit *unit) {
    Values functions = {0};
    each_function (function, unit->module)
        if (is_request_function(function))
            each_use (use, function)
                if (is_request(LLVMGetUser(use)))
                    add_once(unit->arena, &functions, function_of(LLVMGetUser(use)));
    return functions;
}

bool mentions_libad(Module module) {
    each_function (function, module)
        if (is_request_function(function))
            return true;
    for (const Feature *const *feature = all_features; *feature; feature++)
        if ((*feature)->is_used_by && (*feature)->is_used_by(module))
            return true;
    return has_user_rules(module) || uses_runtime(module);
}

static bool is_wanted(Value function) {
    LLVMUseRef first = LLVMGetFirstUse(function);
    return !is_pristine(function) &&
           (!has_mark(function, ON_DEMAND) || (first && LLVMGetNextUse(first)));
}

/* Serving one function may make another. */
static void serve_plain_functions(Session *session) {
    for (bool has_served = true; has_served;) {
        Values functions = functions_with_requests(session->unit);
        has_served = false;
        vec_each (function, &functions)
            if (is_wanted(*function)) {
                serve_requests(session, *function);
                has_served = true;
            }
    }
}

/* Lines cost the code generator much in a huge function. Others keep them, for LLVM's remarks. */
static void lighten_huge_functions(const Session *session) {
    vec_each (function, &session->generated)
        if (instruction_count(*function) > HUGE_FUNCTION) {
            bridge_drop_unemitted_lines(*function);
            add_attribute(*function, LLVMAttributeFunctionIndex, "noinline");
        }
}

static void tune_derivatives(Session *session) {
    vec_each (function, &session->generated)
        if (!session->unit->failed && !session->options.store_all &&
            session->unit->target->is_tuned && !LLVMIsDeclaration(*function)) {
            if (has_mark(*function, ASKS_BEFORE_LOOPS)) /* clang would do this only at -O3 */
                run_passes(*function, "loop-mssa(licm,simple-loop-unswitch<nontrivial>)");
            tune_derivative(&session->runtime, *function);
        }
    Values calls = calls_into_derivatives(session);
    vec_each (function, &session->generated) {
        Value place = calls.count ? calls.at[0] : NULL;
        vec_each (call, &calls)
            place = callee_of(*call) == *function ? *call : place;
        if (place && !LLVMIsDeclaration(*function))
            check_function(session, place, *function);
    }
}

static void mark_namesakes(Unit *unit) {
    Lines names = take_note(unit, NOTE_NAMESAKES);
    vec_each (name, &names) {
        Value function = LLVMGetNamedFunction(unit->module, *name);
        if (function && lacks_own_body(function))
            mark_namesake(function);
    }
}

/* Takes what the front end has left in the module: notes, pristine bodies and rules. Returns those bodies. */
static Values adopt_module(Session *session) {
    Unit *unit = session->unit;
    Lines folders = take_note(unit, NOTE_SYSTEM_FOLDERS);
    vec_each (folder, &folders)
        vec_push(unit->arena, &unit->system_folders, *folder);
    mark_namesakes(unit);
    Values pristine = adopt_pristine_bodies(session);
    adopt_user_rules(session);
    each_hook (adopt, session, adopt_module)
        adopt(session);
    read_callee_flow(session);
    return pristine;
}

/* Dropping the pristine bodies may turn some into plain code, with requests of its own. */
static void serve_module(Session *session) {
    Unit *unit = session->unit;
    Values pristine = adopt_module(session);
    Values askers = wants_remarks(unit) ? functions_with_requests(unit) : (Values){0};
    vec_each (function, &askers)
        remark_on_unit_seeds(unit, *function);
    share_equal_requests(session);
    serve_plain_functions(session);
    drop_pristine_bodies(unit->arena, &pristine);
    serve_plain_functions(session);
}

/* No derivative will be differentiated again, so all can be tuned and lowered. */
static void finish_module(Session *session) {
    Unit *unit = session->unit;
    erase_ghost_stores(unit->module);
    each_hook (close, session, close_module)
        close(session);
    hold_traps(session);
    outline_huge_functions(session);
    tune_derivatives(session);
    lighten_huge_functions(session);
    if (unit->target->is_tuned)
        mark_large_derivatives(&session->generated);
    keep_errno(unit);
    guard_against_exceptions(session);
    lower_operators(unit->builder, unit->module);
    drop_unused_rules(session);
    finish_families(session);
    each_hook (link, session, link)
        if (link(session))
            return;
    runtime_link(&session->runtime);
    keep_helpers_out_of_line(unit->module);
}

/* The checker needs the machine's own runtime too, for its `long double`. */
static void refuse_target(Unit *unit) {
    const char *cause = "libad does not support the target";
    const char *way_out = "compile for Linux on x86-64 or AArch64, with pointers of 64 bits";
    if (!unit->target->is_unsupported) {
        cause = "this build of libad has no runtime for the target";
        way_out = "install that machine's C headers, and build libad again: CMake says what it "
                  "leaves out";
    }
    cause = arena_format(unit->arena, "%s '%s'", cause, LLVMGetTarget(unit->module));
    each_function (function, unit->module)
        each_instruction (call, function)
            if (!unit->failed && (is_request(call) || called_by(call).traits & TRAIT_CHECKS))
                report_problem(unit, (Problem){call, cause, way_out}, NULL);
}

bool differentiate_module(Module module, Options options) {
    if (!options.before_link && !mentions_libad(module) && !has_pristine_bodies(module))
        return false;
    Arena arena = {0};
    Unit unit = unit_open(&arena, module);
    unit.is_in_compiler = options.is_in_compiler;
    Session session = {.unit = &unit,
                       .options = options,
                       .runtime = {.unit = &unit},
                       .features = all_features,
                       .serve_requests = serve_requests};
    if (options.print && !is_stage(options.print))
        report_module_error(&unit, arena_format(&arena, "there is no stage '%s'", options.print));
    each_hook (open, &session, open_module)
        open(&session);
    record_notes(&session);
    mark_mixed_unions(&unit, options.mixed_unions);
    if (options.is_in_compiler) /* a link merges the names of types that look alike */
        mark_counts(&unit);
    if (!has_runtime(unit.target))
        refuse_target(&unit);
    if (!unit.failed && options.before_link) {
        prepare_for_link(&session);
    } else if (!unit.failed) {
        serve_module(&session);
        finish_module(&session);
    }
    /* They would slow the rest of the compilation by several percent. */
    if (options.owns_lines && !options.before_link)
        LLVMStripModuleDebugInfo(module);
    runtime_close(&session.runtime);
    unit_close(&unit);
    arena_release(&arena);
    return true;
}
