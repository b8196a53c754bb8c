/* The Python package links each derivative into a library of its own, from the same bitcode as the model's. Yet
 * a program has one set of globals, and a function one address. So the model's library *exports* them: each gets an
 * alias before the link, under the flag `export=TAG`, where the tag tells one file's statics from another's.
 * A link that defines `__ad_uses_exports` makes its derivatives as usual, and then refers to those names in the place of
 * its own copies. */
#include "ir/bridge.h"
#include "plugin/session/hooks.h"

static const char prefix[] = "ad.export.", user_name[] = "__ad_uses_exports";
static const char list_name[] =
    "ad.exports"; /* metadata: each global, and the name that it is exported by */

static bool is_local(Value global) {
    return LLVMGetLinkage(global) == LLVMInternalLinkage ||
           LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

static void rename_global(Value global, const char *name) {
    LLVMSetValueName2(global, name, strlen(name));
}

static void export_global(Session *session, Value global, const char *tag) {
    if (LLVMIsDeclaration(global) || LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage ||
        has_prefix(name_of(global), "llvm.") || has_prefix(name_of(global), "__ad_"))
        return;
    if (LLVMGetLinkage(global) == LLVMCommonLinkage)
        LLVMSetLinkage(global, LLVMWeakAnyLinkage);
    Unit *unit = session->unit;
    const char *name =
        arena_format(unit->arena, "%s%s.%s", prefix, is_local(global) ? tag : "", name_of(global));
    Value alias = LLVMAddAlias2(unit->module, LLVMGlobalGetValueType(global), 0, global, name);
    if (!is_local(global) && LLVMGetLinkage(global) != LLVMExternalLinkage)
        LLVMSetLinkage(alias, LLVMWeakAnyLinkage);
    if (LLVMIsAGlobalVariable(global))
        LLVMSetThreadLocalMode(alias, LLVMGetThreadLocalMode(global));
}

/* The package lets calls of a model with `__ad_has_state` take turns. */
static void export_all(Session *session, const char *tag) {
    Module module = session->unit->module;
    bool has_state = false;
    for (Value global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global)) {
        bool is_variable = !LLVMIsGlobalConstant(global) && !has_prefix(name_of(global), "llvm.");
        has_state |= is_variable && !LLVMIsDeclaration(global) && !LLVMIsThreadLocal(global);
        if (is_variable || LLVMGetUnnamedAddress(global) != LLVMGlobalUnnamedAddr)
            export_global(session, global, tag);
    }
    each_function (function, module)
        if (!is_local(function) || has_address_taken(function))
            export_global(session, function, tag);
    if (!has_state)
        return;
    Value mark = add_constant(module, constant_true(session->unit->context), "__ad_has_state");
    LLVMSetLinkage(mark, LLVMWeakAnyLinkage);
}

static Values all_globals(Unit *unit) {
    Values all = {0};
    for (Value global = LLVMGetFirstGlobal(unit->module); global;
         global = LLVMGetNextGlobal(global))
        vec_push(unit->arena, &all, global);
    each_function (function, unit->module)
        vec_push(unit->arena, &all, function);
    return all;
}

/* The linker has hidden what had no tag, though the callers in the model's library still reach it. */
static void note_export(Unit *unit, Value global, const char *name) {
    LLVMSetLinkage(global, name[strlen(prefix)] == '.' ? LLVMExternalLinkage : LLVMInternalLinkage);
    LLVMMetadataRef pair[] = {LLVMValueAsMetadata(global),
                              LLVMMDStringInContext2(unit->context, name, strlen(name))};
    LLVMAddNamedMetadataOperand(
        unit->module, list_name,
        LLVMMetadataAsValue(unit->context, LLVMMDNodeInContext2(unit->context, pair, 2)));
}

/* The analyses are to see the program as it was. The optimiser may have given a static its alias's name. */
static void hide_exports(Unit *unit) {
    Values all = all_globals(unit);
    vec_each (global, &all)
        if (has_prefix(name_of(*global), prefix) && !LLVMIsDeclaration(*global)) {
            char *name = arena_format(unit->arena, "%s", name_of(*global));
            note_export(unit, *global, name);
            rename_global(*global, strchr(name + strlen(prefix), '.') + 1);
        }
    for (Value alias = LLVMGetFirstGlobalAlias(unit->module), next = NULL; alias; alias = next) {
        next = LLVMGetNextGlobalAlias(alias);
        if (!has_prefix(name_of(alias), prefix))
            continue;
        note_export(unit, LLVMAliasGetAliasee(alias), name_of(alias));
        bridge_erase_kept(unit->module, &alias, 1);
    }
}

static void open_module(Session *session) {
    if (session->options.before_link && has_flag(session, "export"))
        export_all(session, flag_value(session, "export"));
    else if (!session->options.before_link && LLVMGetNamedGlobal(session->unit->module, user_name))
        hide_exports(session->unit);
}

/* Direct calls keep the copy, which can be inlined. */
static void refer_to_function(Unit *unit, Value function, const char *name) {
    Values calls = {0};
    each_use (use, function)
        if (callee_of(LLVMGetUser(use)) == function)
            vec_push(unit->arena, &calls, LLVMGetUser(use));
    LLVMReplaceAllUsesWith(function,
                           LLVMAddFunction(unit->module, name, LLVMGlobalGetValueType(function)));
    vec_each (call, &calls)
        LLVMSetOperand(*call, (unsigned)LLVMGetNumOperands(*call) - 1, function);
}

static void refer_to_variable(Unit *unit, Value own, const char *name) {
    Value exported = LLVMAddGlobal(unit->module, LLVMGlobalGetValueType(own), name);
    LLVMSetThreadLocal(exported, LLVMIsThreadLocal(own));
    LLVMSetAlignment(exported, LLVMGetAlignment(own));
    if (LLVMIsGlobalConstant(own) && LLVMGetInitializer(own)) {
        LLVMSetGlobalConstant(exported, true);
        LLVMSetInitializer(exported, LLVMGetInitializer(own));
        LLVMSetLinkage(exported, LLVMAvailableExternallyLinkage);
    }
    LLVMReplaceAllUsesWith(own, exported);
}

/* The model's library has run the constructors. */
static void use_exports(Session *session) {
    Unit *unit = session->unit;
    if (!LLVMGetNamedGlobal(unit->module, user_name))
        return;
    const char *const lists[] = {"llvm.global_ctors", "llvm.global_dtors"};
    for (unsigned i = 0; i < COUNT_OF(lists); i++)
        if (LLVMGetNamedGlobal(unit->module, lists[i]))
            LLVMDeleteGlobal(LLVMGetNamedGlobal(unit->module, lists[i]));
    unsigned count = LLVMGetNamedMetadataNumOperands(unit->module, list_name), length = 0;
    Value *exports = arena_array(unit->arena, Value, count);
    LLVMGetNamedMetadataOperands(unit->module, list_name, exports);
    for (unsigned i = 0; i < count; i++) {
        Value pair[2];
        LLVMGetMDNodeOperands(exports[i], pair);
        const char *text = LLVMGetMDString(pair[1], &length);
        const char *name = arena_format(unit->arena, "%.*s", (int)length, text);
        if (!LLVMIsAGlobalObject(pair[0]))
            continue;
        LLVMSetLinkage(pair[0], LLVMInternalLinkage);
        (LLVMIsAFunction(pair[0]) ? refer_to_function : refer_to_variable)(unit, pair[0], name);
    }
    bridge_erase_named_metadata(unit->module, list_name);
}

const Feature exports_feature = {
    .flags = "export=*", .open_module = open_module, .close_module = use_exports};
