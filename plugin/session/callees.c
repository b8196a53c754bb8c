/* The front end gives the edges of a graph along which function pointers flow, by name. A function may
 * be called by an indirect call if it has a path to the node of the call's own function.
 *
 * Where either is in a file that the front end has not described, only the prototypes must fit. And a
 * function whose address only dead code takes is no candidate at all. */
#include "plugin/session/callees.h"

#include "plugin/session/notes.h"
#include "plugin/session/request.h"

static const char caller_mark[] = "ad-caller";

typedef struct Node Node;

struct Node {
    VEC(Node *) sources;
    Values functions; /* that it stands for: static ones of several files may share a name */
    const Values *callees;
};

struct CalleeFlow {
    Map nodes;         /* by their interned names */
    Values all;        /* whose address live code takes */
    Values everywhere; /* those of them that undescribed code takes */
    Values second_halves;
};

static Node *node_named(Session *session, const char *name, size_t length, bool adds) {
    Unit *unit = session->unit;
    const void *key = LLVMMDStringInContext2(unit->context, name, length);
    Node *node = map_get(&session->callee_flow->nodes, key);
    if (!node && adds)
        map_set(unit->arena, &session->callee_flow->nodes, key,
                node = arena_new(unit->arena, Node));
    return node;
}

/* The linker tells static namesakes apart by a suffix, and so does cloning. */
static Node *node_for(Session *session, char role, const char *function) {
    const char *name =
        arena_format(session->unit->arena, "%c %.*s", role, (int)strcspn(function, "."), function);
    return node_named(session, name, strlen(name), false);
}

/* A source, a tab and a sink. */
static void read_edge(Session *session, const char *line) {
    size_t length = strcspn(line, "\t");
    const char *second = line + length + (line[length] != '\0');
    Node *source = node_named(session, line, length, true);
    Node *sink = node_named(session, second, strlen(second), true);
    vec_push(session->unit->arena, &sink->sources, source);
}

/* Liveness. */

typedef struct {
    Session *session;
    Set seen, taken, unexplained;
    Values pending;
} Search;

/* `user` is the function in whose body the constant stands, or null. */
static void visit_constant(Search *search, Value constant, Value user, bool is_called) {
    Arena *arena = search->session->unit->arena;
    if (LLVMIsAFunction(constant) && !is_called) {
        set_add(arena, &search->taken, constant);
        if (user && !node_for(search->session, 'c', name_of(user)))
            set_add(arena, &search->unexplained, constant);
    }
    if (LLVMIsAGlobalValue(constant)) {
        if (set_add(arena, &search->seen, constant))
            vec_push(arena, &search->pending, constant);
    } else if (LLVMIsAConstant(constant) && !LLVMIsABlockAddress(constant)) {
        for (int i = 0; i < LLVMGetNumOperands(constant); i++)
            visit_constant(search, LLVMGetOperand(constant, (unsigned)i), user, false);
    }
}

static void visit_body(Search *search, Value function) {
    each_instruction (instruction, source_body(search->session, function)) {
        bool is_call = LLVMIsACallInst(instruction) || LLVMIsAInvokeInst(instruction);
        for (int i = 0, count = LLVMGetNumOperands(instruction); i < count; i++) {
            Value used = LLVMGetOperand(instruction, (unsigned)i);
            if (LLVMIsAConstant(used))
                visit_constant(search, used, function,
                               (is_call && i == count - 1) || LLVMIsAICmpInst(instruction) ||
                                   (i == 0 && is_request(instruction)));
        }
    }
}

static bool is_local(Value global) {
    return LLVMGetLinkage(global) == LLVMInternalLinkage ||
           LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

static void search_live_code(Search *search) {
    Module module = search->session->unit->module;
    each_function (function, module)
        if (!is_local(function))
            visit_constant(search, function, NULL, true);
    EACH_LINKED(Value, global, LLVMGetFirstGlobal(module), LLVMGetNextGlobal) {
        if (!is_local(global))
            visit_constant(search, global, NULL, true);
    }
    EACH_LINKED(Value, alias, LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias) {
        visit_constant(search, alias, NULL, true);
    }
    while (search->pending.count) {
        Value global = vec_pop(&search->pending);
        if (LLVMIsAFunction(global))
            visit_body(search, global);
        else if (LLVMGetNumOperands(global))
            visit_constant(search, LLVMGetOperand(global, 0), NULL,
                           has_prefix(name_of(global), "llvm."));
    }
}

void read_callee_flow(Session *session) {
    Unit *unit = session->unit;
    CalleeFlow *flow = session->callee_flow = arena_new(unit->arena, CalleeFlow);
    Lines edges = take_note(unit, NOTE_CALLEE_FLOW);
    vec_each (edge, &edges)
        read_edge(session, *edge);
    Search search = {.session = session};
    search_live_code(&search);
    each_function (function, unit->module) {
        if (!set_has(&search.taken, function))
            continue;
        Node *node = node_for(session, 'f', name_of(function));
        vec_push(unit->arena, &flow->all, function);
        vec_push(unit->arena,
                 node && !set_has(&search.unexplained, function) ? &node->functions
                                                                 : &flow->everywhere,
                 function);
    }
}

void note_callers(Value function, Value clone) {
    each_instruction (call, clone)
        if (is_indirect_call(call) && !has_mark(call, caller_mark))
            add_mark(call, caller_mark, name_of(function));
}

void note_second_half(Session *session, Value function) {
    vec_push(session->unit->arena, &session->callee_flow->second_halves, function);
}

static void collect(Arena *arena, const Node *node, Set *seen, Values *functions) {
    if (!set_add(arena, seen, node))
        return;
    vec_each (function, &node->functions)
        vec_push(arena, functions, *function);
    vec_each (source, &node->sources)
        collect(arena, *source, seen, functions);
}

const Values *possible_callees(Session *session, Value call) {
    Arena *arena = session->unit->arena;
    CalleeFlow *flow = session->callee_flow;
    if (has_prefix(mark_of(call, caller_mark), "__ad_split_resume"))
        return &flow->second_halves;
    Node *caller = node_for(session, 'c', mark_of(call, caller_mark));
    if (!caller)
        return &flow->all;
    if (!caller->callees) {
        Values *callees = arena_new(arena, Values);
        collect(arena, caller, &(Set){0}, callees);
        vec_each (function, &flow->everywhere)
            vec_push(arena, callees, *function);
        caller->callees = callees;
    }
    return caller->callees;
}
