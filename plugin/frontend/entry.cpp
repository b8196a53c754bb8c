/* Recognises the names that <ad.h> declares. */
#include "plugin/frontend/entry.h"

#include "plugin/frontend/enzyme.h"

#include <llvm/ADT/StringSwitch.h>

namespace ad {

/* In the order of `Marker`. */
static constexpr llvm::StringLiteral markerNames[] = {
    "ad_const",    "ad_dup",     "ad_dupnoneed",        "ad_dupv",      "ad_scratch", "ad_context",
    "ad_out",      "ad_input",   "ad_output",           "ad_inout",     "ad_primal",  "ad_seed",
    "ad_width",    "ad_tangent", "ad_runtime_activity", "ad_unchanged", "ad_keep",    "ad_wrt",
    "ad_into",     "ad_batch",   "ad_forward",          "ad_backward",  "ad_strides", "ad_along",
    "ad_gradient", "ad_budget",
};
static_assert(std::size(markerNames) == size_t(Marker::Unsupported));

StringRef nameOf(Marker marker) { return markerNames[size_t(marker)]; }

std::optional<Mode> entryMode(const Decl *declaration) {
    if (!isa_and_nonnull<FunctionDecl>(declaration))
        return std::nullopt;
    StringRef name = identifierOf(declaration);
    return llvm::StringSwitch<std::optional<Mode>>(name)
        .Case("__ad_autodiff", Mode::Reverse)
        .Case("__ad_fwddiff", Mode::Forward)
        .Case("__ad_augment", Mode::Augment)
        .Case("__ad_reverse", Mode::Adjoint)
        .Case("__ad_jacobian", Mode::Jacobian)
        .Case("__ad_gradient", Mode::Gradient)
        .Case("__ad_hessian", Mode::Hessian)
        .Case("__ad_hessian_vector", Mode::HessianVector)
        .Case("__ad_solve", Mode::Solve)
        .Default(enzymeMode(name));
}

bool isMarkerList(const DeclContext *context) {
    auto *list = dyn_cast<EnumDecl>(context);
    return list && list->getName() == "__ad_marker";
}

static std::optional<Marker> markerNamed(StringRef name) {
    return Marker(llvm::find(markerNames, name) - markerNames);
}

std::optional<Marker> markerOf(const Expr *expression) {
    if (const VarDecl *variable = enzymeVariableIn(expression))
        return enzymeMarker(variable);
    /* A template cannot pass a name on, so <enzyme/enzyme> passes objects of types with those names. */
    if (const RecordDecl *tag = expression->getType()->getAsRecordDecl())
        if (identifierOf(dyn_cast<NamespaceDecl>(tag->getDeclContext())) == "__ad_tags")
            return markerNamed(tag->getName());
    auto *reference = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
    if (!reference || !isMarkerList(reference->getDecl()->getDeclContext()))
        return std::nullopt;
    return markerNamed(reference->getDecl()->getName());
}

} // namespace ad
