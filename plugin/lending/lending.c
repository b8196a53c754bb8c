/* The Python package links each derivative into a library of its own, from the same bitcode as the model's. Yet
 * a program has one set of globals, and a function one address. So the model's library *lends* them: each gets an
 * exported alias before the link, under the flag `lend=TAG`, where the tag tells one file's statics from another's.
 * A link that defines `__ad_borrows` makes its derivatives as usual, and then refers to those names in the place of
 * its own copies. */
#include "ir/bridge.h"
#include "plugin/session/hooks.h"

static const char prefix[] = "ad.lent.", borrower_name[] = "__ad_borrows";
static const char loans_name[] =
    "ad.loans"; /* metadata: each global, and the name that it is lent by */

static bool is_local(Value global) {
    return LLVMGetLinkage(global) == LLVMInternalLinkage ||
           LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

static void rename_global(Value global, const char *name) {
    LLVMSetValueName2(global, name, strlen(name));
}

static void lend(Session *session, Value global, const char *tag) {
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
static void lend_all(Session *session, const char *tag) {
    Module module = session->unit->module;
    bool has_state = false;
    for (Value global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global)) {
        bool is_variable = !LLVMIsGlobalConstant(global) && !has_prefix(name_of(global), "llvm.");
        has_state |= is_variable && !LLVMIsDeclaration(global) && !LLVMIsThreadLocal(global);
        if (is_variable || LLVMGetUnnamedAddress(global) != LLVMGlobalUnnamedAddr)
            lend(session, global, tag);
    }
    each_function (function, module)
        if (!is_local(function) || has_address_taken(function))
            lend(session, function, tag);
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

/* The linker has hidden what had no tag, though the lender's callers still reach it. */
static void note_loan(Unit *unit, Value global, const char *name) {
    LLVMSetLinkage(global, name[strlen(prefix)] == '.' ? LLVMExternalLinkage : LLVMInternalLinkage);
    LLVMMetadataRef pair[] = {LLVMValueAsMetadata(global),
                              LLVMMDStringInContext2(unit->context, name, strlen(name))};
    LLVMAddNamedMetadataOperand(
        unit->module, loans_name,
        LLVMMetadataAsValue(unit->context, LLVMMDNodeInContext2(unit->context, pair, 2)));
}

/* The analyses are to see the program as it was. The optimiser may have given a static its alias's name. */
static void hide_loans(Unit *unit) {
    Values all = all_globals(unit);
    vec_each (global, &all)
        if (has_prefix(name_of(*global), prefix) && !LLVMIsDeclaration(*global)) {
            char *name = arena_format(unit->arena, "%s", name_of(*global));
            note_loan(unit, *global, name);
            rename_global(*global, strchr(name + strlen(prefix), '.') + 1);
        }
    for (Value alias = LLVMGetFirstGlobalAlias(unit->module), next = NULL; alias; alias = next) {
        next = LLVMGetNextGlobalAlias(alias);
        if (!has_prefix(name_of(alias), prefix))
            continue;
        note_loan(unit, LLVMAliasGetAliasee(alias), name_of(alias));
        bridge_erase_kept(unit->module, &alias, 1);
    }
}

static void open_module(Session *session) {
    if (session->options.before_link && has_flag(session, "lend"))
        lend_all(session, flag_value(session, "lend"));
    else if (!session->options.before_link &&
             LLVMGetNamedGlobal(session->unit->module, borrower_name))
        hide_loans(session->unit);
}

/* Direct calls keep the copy, which can be inlined. */
static void borrow_function(Unit *unit, Value function, const char *name) {
    Values calls = {0};
    each_use (use, function)
        if (callee_of(LLVMGetUser(use)) == function)
            vec_push(unit->arena, &calls, LLVMGetUser(use));
    LLVMReplaceAllUsesWith(function,
                           LLVMAddFunction(unit->module, name, LLVMGlobalGetValueType(function)));
    vec_each (call, &calls)
        LLVMSetOperand(*call, (unsigned)LLVMGetNumOperands(*call) - 1, function);
}

static void borrow_variable(Unit *unit, Value own, const char *name) {
    Value lent = LLVMAddGlobal(unit->module, LLVMGlobalGetValueType(own), name);
    LLVMSetThreadLocal(lent, LLVMIsThreadLocal(own));
    LLVMSetAlignment(lent, LLVMGetAlignment(own));
    if (LLVMIsGlobalConstant(own) && LLVMGetInitializer(own)) {
        LLVMSetGlobalConstant(lent, true);
        LLVMSetInitializer(lent, LLVMGetInitializer(own));
        LLVMSetLinkage(lent, LLVMAvailableExternallyLinkage);
    }
    LLVMReplaceAllUsesWith(own, lent);
}

/* The lender has run the constructors. */
static void borrow(Session *session) {
    Unit *unit = session->unit;
    if (!LLVMGetNamedGlobal(unit->module, borrower_name))
        return;
    const char *const lists[] = {"llvm.global_ctors", "llvm.global_dtors"};
    for (unsigned i = 0; i < COUNT_OF(lists); i++)
        if (LLVMGetNamedGlobal(unit->module, lists[i]))
            LLVMDeleteGlobal(LLVMGetNamedGlobal(unit->module, lists[i]));
    unsigned count = LLVMGetNamedMetadataNumOperands(unit->module, loans_name), length = 0;
    Value *loans = arena_array(unit->arena, Value, count);
    LLVMGetNamedMetadataOperands(unit->module, loans_name, loans);
    for (unsigned i = 0; i < count; i++) {
        Value pair[2];
        LLVMGetMDNodeOperands(loans[i], pair);
        const char *text = LLVMGetMDString(pair[1], &length);
        const char *name = arena_format(unit->arena, "%.*s", (int)length, text);
        if (!LLVMIsAGlobalObject(pair[0]))
            continue;
        LLVMSetLinkage(pair[0], LLVMInternalLinkage);
        (LLVMIsAFunction(pair[0]) ? borrow_function : borrow_variable)(unit, pair[0], name);
    }
    bridge_erase_named_metadata(unit->module, loans_name);
}

const Feature lending_feature = {
    .flags = "lend=*", .open_module = open_module, .close_module = borrow};
