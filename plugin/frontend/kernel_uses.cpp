/* One walk over the syntax, parents first. A load or an assignment follows its operand down to the name of a
 * variable or a pointer, and records a read or a write for it. Any other mention of a name counts as both. */
#include "plugin/frontend/kernel_uses.h"

#include <clang/AST/ExprCXX.h>

namespace ad {

void forEachNode(const Stmt *node, llvm::function_ref<void(const Stmt *)> visit) {
    if (!node)
        return;
    visit(node);
    for (const Stmt *child : node->children())
        forEachNode(child, visit);
}

void forEachNode(const Decl *declaration, llvm::function_ref<void(const Stmt *)> visit) {
    if (auto *variable = dyn_cast<VarDecl>(declaration))
        forEachNode(variable->getAnyInitializer(), visit);
    const FunctionDecl *definition = nullptr;
    if (auto *function = dyn_cast<FunctionDecl>(declaration))
        forEachNode(function->getBody(definition), visit);
    if (auto *constructor = dyn_cast_or_null<CXXConstructorDecl>(definition))
        for (const CXXCtorInitializer *initialiser : constructor->inits())
            forEachNode(initialiser->getInit(), visit);
}

Decl *namedBy(const Stmt *node) {
    Decl *named = nullptr;
    if (auto *name = dyn_cast<DeclRefExpr>(node))
        named = const_cast<ValueDecl *>(name->getDecl());
    else if (auto *member = dyn_cast<MemberExpr>(node))
        named = member->getMemberDecl();
    else if (auto *construction = dyn_cast<CXXConstructExpr>(node))
        named = construction->getConstructor();
    if (!named)
        return nullptr;
    auto *variable = dyn_cast<VarDecl>(named);
    bool isGlobal = variable ? variable->hasGlobalStorage() : isa<FunctionDecl>(named);
    return isGlobal ? named->getCanonicalDecl() : nullptr;
}

llvm::SetVector<Decl *> reachedFrom(Decl *root, llvm::function_ref<bool(const Decl *)> isClosed) {
    llvm::SetVector<Decl *> reached;
    reached.insert(root->getCanonicalDecl());
    for (size_t i = 0; i < reached.size(); i++)
        if (!isClosed(reached[i]))
            forEachNode(reached[i], [&](const Stmt *node) {
                if (Decl *named = namedBy(node))
                    reached.insert(named);
            });
    return reached;
}

void Uses::add(const Decl *code) {
    forEachNode(code, [&](const Stmt *node) { classify(node); });
}

LeafKind Uses::kindOf(const Decl *declaration) const {
    unsigned kinds = kindsOf.lookup(declaration->getCanonicalDecl());
    return !(kinds & Writes) ? LEAF_READ : kinds & Reads ? LEAF_UPDATED : LEAF_WRITTEN;
}

/* A parent comes before its children, so a name that no access has claimed may be used anyhow. */
void Uses::classify(const Stmt *node) {
    auto *conversion = dyn_cast<ImplicitCastExpr>(node);
    auto *assignment = dyn_cast<BinaryOperator>(node);
    if (auto *name = dyn_cast<DeclRefExpr>(node))
        kindsOf[name->getDecl()->getCanonicalDecl()] |=
            claimed.contains(name) ? claimed.lookup(name) : Reads | Writes;
    else if (conversion && conversion->getCastKind() == CK_LValueToRValue)
        claimObject(conversion->getSubExpr(), Reads);
    else if (conversion && conversion->getCastKind() == CK_NoOp)
        claimConversion(conversion);
    else if (assignment && assignment->getOpcode() == BO_Assign)
        claimObject(assignment->getLHS(), Writes);
}

void Uses::claimConversion(const ImplicitCastExpr *conversion) {
    QualType type = conversion->getType();
    if (conversion->isGLValue() && type.isConstQualified())
        claimObject(conversion->getSubExpr(), Reads);
    else if (type->isPointerType() && type->getPointeeType().isConstQualified())
        claimTarget(conversion->getSubExpr(), Reads);
}

void Uses::claimObject(const Expr *object, unsigned kind) {
    object = object->IgnoreParens();
    auto *name = dyn_cast<DeclRefExpr>(object);
    auto *member = dyn_cast<MemberExpr>(object);
    auto *unary = dyn_cast<UnaryOperator>(object);
    if (name && !isa<ParmVarDecl>(name->getDecl()))
        claimed[name] = kind;
    else if (member && member->isArrow())
        claimTarget(member->getBase(), kind);
    else if (member)
        claimObject(member->getBase(), kind);
    else if (auto *element = dyn_cast<ArraySubscriptExpr>(object))
        claimTarget(element->getBase(), kind);
    else if (unary && unary->getOpcode() == UO_Deref)
        claimTarget(unary->getSubExpr(), kind);
}

void Uses::claimTarget(const Expr *pointer, unsigned kind) {
    pointer = pointer->IgnoreParenImpCasts();
    auto *name = dyn_cast<DeclRefExpr>(pointer);
    auto *sum = dyn_cast<BinaryOperator>(pointer);
    auto *address = dyn_cast<UnaryOperator>(pointer);
    if (pointer->getType()->isArrayType())
        claimObject(pointer, kind);
    else if (name)
        claimed[name] = kind;
    else if (sum && sum->isAdditiveOp())
        claimTarget(sum->getLHS()->getType()->isPointerType() ? sum->getLHS() : sum->getRHS(),
                    kind);
    else if (address && address->getOpcode() == UO_AddrOf)
        claimObject(address->getSubExpr(), kind);
}

} // namespace ad
