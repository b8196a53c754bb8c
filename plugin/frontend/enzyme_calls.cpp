/* Enzyme's entry calls return all derivatives by value, in a struct if there are several. Here they
 * are stored through pointers into a temporary of that type. */
#include "plugin/frontend/enzyme.h"
#include "plugin/frontend/syntax.h"
#include "plugin/frontend/types.h"

namespace ad {
namespace {

/* Zero times infinity is always zero here. */
bool isImplied(const Expr *argument) {
    auto *name = dyn_cast<DeclRefExpr>(argument->IgnoreParenImpCasts());
    return name && identifierOf(name->getDecl()) == "enzyme_strong_zero";
}

SmallVector<QualType> returnedTypes(const EntryCall &entry) {
    SmallVector<QualType> types;
    if (entry.mode == Mode::Forward && holdsFloats(entry.resultType()) && !entry.tangent)
        types.append(entry.width, entry.resultType());
    for (const Group &group : entry.groups)
        if (group.marker == Marker::Out)
            types.append(entry.width, group.type);
    return types;
}

void storeThrough(EntryCall &entry, ArrayRef<Expr *> pointers) {
    if (entry.mode == Mode::Forward)
        entry.tangent = pointers.front();
    for (Group &group : entry.groups)
        if (group.marker == Marker::Out) {
            group.marker = Marker::Dup;
            llvm::append_range(group.shadows, pointers.take_front(entry.width));
            pointers = pointers.drop_front(entry.width);
        }
}

Request returnNothing(const Syntax &make, EntryCall &entry, QualType declared, unsigned serial) {
    for (Group &group : entry.groups)
        if (group.marker == Marker::Out)
            group.marker = Marker::Const;
    Request request = buildRequest(make.context, entry, make.context.VoidTy, serial);
    if (!declared->isVoidType())
        request.call = make.sequence({request.call, make.zero(declared)});
    return request;
}

} // namespace

SmallVector<Expr *> enzymeArguments(ASTContext &context, CallExpr *call) {
    SmallVector<Expr *> arguments;
    for (Expr *argument : call->arguments()) {
        Syntax make{context, argument->getBeginLoc()};
        bool isReference = argument->isGLValue() && !argument->getType()->isFunctionType();
        if (!isImplied(argument))
            arguments.push_back(isReference && !markerOf(argument) ? make.address(argument)
                                                                   : argument);
    }
    return arguments;
}

std::optional<Request> buildEnzymeRequest(ASTContext &context, EntryCall entry, CallExpr *call,
                                          unsigned serial) {
    Syntax make{context, entry.location};
    QualType declared = call->getType().getUnqualifiedType();
    SmallVector<QualType> types = returnedTypes(entry);
    if (types.empty() || declared->isVoidType())
        return returnNothing(make, entry, declared, serial);

    bool isOneNumber =
        types.size() == 1 && types[0]->isRealFloatingType() && declared->isRealFloatingType();
    QualType stored = isOneNumber ? types[0] : declared;
    std::optional<SmallVector<int64_t>> offsets = offsetsWithin(context, stored, types);
    if (!offsets) {
        reportError(context, call,
                    "this call returns '%0', but %1 is declared to return %2; declare that result, "
                    "or 'void'",
                    spellMembers(context, types), call->getDirectCallee(), declared);
        return std::nullopt;
    }
    Expr *object = make.once(make.temporary(make.zero(stored), stored));
    SmallVector<Expr *> pointers;
    for (auto [type, offset] : llvm::zip(types, *offsets))
        pointers.push_back(make.pointerAt(object, offset, type));
    storeThrough(entry, pointers);
    Request request = buildRequest(context, entry, context.VoidTy, serial);
    request.call = make.sequence({object, request.call, make.load(make.dereference(object))});
    if (!context.hasSameType(stored, declared))
        request.call = make.cast(request.call, declared, CK_FloatingCast);
    return request;
}

} // namespace ad
