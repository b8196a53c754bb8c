/* Sources that were written for Enzyme, as docs/from-enzyme.md describes them. They declare its
 * names themselves, with any prototype. */
#ifndef AD_PLUGIN_FRONTEND_ENZYME_H
#define AD_PLUGIN_FRONTEND_ENZYME_H

#include "plugin/frontend/entry.h"

namespace ad {

/* enzyme_names.cpp */
bool hasEnzymeName(const Decl *declaration);
std::optional<Mode> enzymeMode(StringRef function);
/* The variable of Enzyme's that an argument names, or whose address it is; or null. */
const VarDecl *enzymeVariableIn(const Expr *argument);
std::optional<Marker> enzymeMarker(const Decl *declaration);
/* For a name that has no meaning here: reports what to write in its place. Returns false. */
bool refuseEnzymeName(ASTContext &context, const Expr *at, const NamedDecl *name);

/* enzyme_calls.cpp */
/* A call's arguments, without what the user's prototype did to them. */
struct EnzymeArguments {
    EnzymeArguments(ASTContext &context, CallExpr *call);

    SmallVector<Expr *> shared; /* those that libad's own calls have too, in the same order */
    bool returnsPrimal = false, isResultConstant = false;
    Expr *room = nullptr, *roomBytes = nullptr; /* the caller's memory for the tape */
};
/* A request that returns its derivatives in the type that the user declared. */
std::optional<Request> buildEnzymeRequest(Sema &sema, EntryCall entry, CallExpr *call);
/* The value of a call that only Enzyme has need of; null for any other call. */
Expr *foldEnzymeCall(Sema &sema, CallExpr *call);

/* enzyme_rules.cpp: if the declaration registers something, the definitions that say the same. */
SmallVector<Decl *> translateEnzymeRule(Decl *declaration);

} // namespace ad

#endif
