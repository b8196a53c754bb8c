/* Enzyme's entry calls return all that they give by value, in a struct if there are several things: the
 * tape, the function's result, and the derivatives. Here those are stored through pointers into a
 * temporary of that type. */
#include "plugin/frontend/compat.h"
#include "plugin/frontend/enzyme.h"
#include "plugin/frontend/syntax.h"
#include "plugin/frontend/types.h"

#include <clang/Sema/Sema.h>

namespace ad {
namespace {

class Translator {
public:
    Translator(Sema &sema, EntryCall entry, CallExpr *call)
        : sema(sema), context(sema.Context), make{context, entry.location}, entry(std::move(entry)),
          call(call), given(context, call), declared(call->getType().getUnqualifiedType()) {}

    std::optional<Request> translate() {
        if (!checkRoom())
            return std::nullopt;
        Types types = returnedTypes();
        if (types.empty() || declared->isVoidType()) {
            if (returnsTape())
                return refuse(types);
            return complete(temporariesFor(types), [&](Expr *request) {
                return declared->isVoidType() ? request
                                              : make.sequence({request, make.zero(declared)});
            });
        }
        bool isOneNumber =
            types.size() == 1 && types[0]->isRealFloatingType() && declared->isRealFloatingType();
        QualType stored = isOneNumber ? types[0] : declared;
        std::optional<SmallVector<int64_t>> offsets = offsetsWithin(context, stored, types);
        if (!offsets)
            return refuse(types);
        Expr *object = make.once(make.zeroed(stored));
        Exprs pointers;
        for (auto [type, offset] : llvm::zip(types, *offsets))
            pointers.push_back(make.pointerAt(object, offset, type));
        return complete(pointers, [&](Expr *request) {
            Expr *value = make.sequence({object, request, make.load(make.dereference(object))});
            return context.hasSameType(stored, declared)
                       ? value
                       : make.cast(value, declared, CK_FloatingCast);
        });
    }

private:
    using Types = SmallVector<QualType>;
    using Exprs = SmallVector<Expr *>;

    Sema &sema;
    ASTContext &context;
    Syntax make;
    EntryCall entry;
    CallExpr *call;
    EnzymeArguments given;
    QualType declared;

    bool isFirstHalf() const { return entry.mode == Mode::Augment; }
    bool returnsTape() const { return isFirstHalf() && !given.room; }

    /* The first half may be declared to return its tape alone. */
    bool returnsPrimal() const {
        if (entry.resultType()->isVoidType() || entry.primal || entry.mode == Mode::Adjoint)
            return false;
        return given.returnsPrimal ||
               (isFirstHalf() && !(returnsTape() && declared->isPointerType()));
    }

    bool returnsTangent() const {
        return entry.mode == Mode::Forward && holdsFloats(entry.resultType()) && !entry.tangent &&
               !given.isResultConstant;
    }

    Types returnedTypes() const {
        Types types(returnsTape(), context.VoidPtrTy);
        types.append(returnsPrimal(), entry.resultType());
        types.append(returnsTangent() * entry.width, entry.resultType());
        for (const Group &group : entry.groups)
            if (group.marker == Marker::Out && !isFirstHalf())
                types.append(entry.width, group.type);
        return types;
    }

    /* Tangents must lie in a row, so unwanted ones get no place at all. */
    Exprs temporariesFor(ArrayRef<QualType> types) {
        if (returnsTangent()) {
            given.isResultConstant = true;
            types = types.drop_back(entry.width);
        }
        return Exprs(llvm::map_range(types, [&](QualType type) { return make.zeroed(type); }));
    }

    std::nullopt_t refuse(ArrayRef<QualType> types) const {
        reportError(context, call,
                    "this call returns '%0', but %1 is declared to return %2; declare that "
                    "result%select{, or 'void'|}3",
                    spellMembers(context, types), call->getDirectCallee(), declared, returnsTape());
        return std::nullopt;
    }

    /* The room gets the address of the tape, and no more. */
    bool checkRoom() const {
        if (!given.room)
            return true;
        if (!isDataPointer(given.room->getType()) || entry.mode < Mode::Augment)
            return reportError(context, given.room,
                               "'enzyme_tape' takes a pointer to memory, in either half of reverse "
                               "mode; see '__enzyme_augmentsize'");
        std::optional<llvm::APSInt> bytes =
            given.roomBytes ? given.roomBytes->getIntegerConstantExpr(context) : std::nullopt;
        return !bytes || *bytes >= context.getTypeSizeInChars(context.VoidPtrTy).getQuantity() ||
               reportError(context, given.roomBytes,
                           "the tape needs more room; ask '__enzyme_augmentsize' how much");
    }

    /* `pointers` are to the returned types, and `finish` makes the call's value of the request. */
    Request complete(ArrayRef<Expr *> pointers, llvm::function_ref<Expr *(Expr *)> finish) {
        Expr *room = given.room      ? make.pointerAt(given.room, 0, context.VoidPtrTy)
                     : returnsTape() ? takeFirst(pointers)
                                     : nullptr;
        if (returnsPrimal())
            entry.primal = takeFirst(pointers);
        if (returnsTangent())
            entry.tangent = pointers.front();
        if (given.isResultConstant && entry.mode != Mode::Forward && !isFirstHalf() &&
            entry.resultType()->isRealFloatingType())
            entry.seeds.assign(entry.width, make.zero(entry.resultType()));
        for (Group &group : entry.groups)
            if (group.marker == Marker::Out) {
                group.marker = Marker::Dup;
                for (unsigned i = 0; i < entry.width; i++)
                    group.shadows.push_back(isFirstHalf() ? make.zeroed(group.type)
                                                          : takeFirst(pointers));
            }
        if (room && !isFirstHalf())
            entry.tape = make.load(make.dereference(room));
        Request request =
            buildRequest(sema, entry, isFirstHalf() ? context.VoidPtrTy : context.VoidTy);
        if (isFirstHalf())
            request.call = make.cast(make.assign(make.dereference(room), request.call),
                                     context.VoidTy, CK_ToVoid);
        request.call = finish(request.call);
        return request;
    }
};

} // namespace

EnzymeArguments::EnzymeArguments(ASTContext &context, CallExpr *call) {
    SmallVector<Expr *> all(call->arguments());
    for (ArrayRef<Expr *> rest = all; !rest.empty();) {
        Expr *argument = takeFirst(rest);
        StringRef name = identifierOf(enzymeVariableIn(argument));
        bool isReference = argument->isGLValue() && !argument->getType()->isFunctionType();
        if (name == "enzyme_strong_zero" || name == "enzyme_active_return")
            continue; /* both always hold */
        if (name == "enzyme_primal_return")
            returnsPrimal = true;
        else if (name == "enzyme_const_return")
            isResultConstant = true;
        else if (name == "enzyme_tape" && !rest.empty())
            room = takeFirst(rest);
        else if (name == "enzyme_allocated" && !rest.empty())
            roomBytes = takeFirst(rest);
        else if (isReference && !markerOf(argument))
            shared.push_back(Syntax{context, argument->getBeginLoc()}.address(argument));
        else
            shared.push_back(argument);
    }
}

std::optional<Request> buildEnzymeRequest(Sema &sema, EntryCall entry, CallExpr *call) {
    return Translator(sema, std::move(entry), call).translate();
}

/* A function pointer needs no shadow, so the function itself will do for one. */
Expr *foldEnzymeCall(Sema &sema, CallExpr *call) {
    StringRef name = identifierOf(call->getDirectCallee());
    Syntax make{sema.Context, call->getBeginLoc()};
    QualType type = call->getType();
    if (name.starts_with("__enzyme_augmentsize") && type->isIntegerType())
        return make.cast(make.sizeOf(sema.Context.VoidPtrTy), type, CK_IntegralCast);
    if (name.starts_with("__enzyme_virtualreverse") && type->isPointerType() &&
        call->getNumArgs() == 1 && call->getArg(0)->getType()->isPointerType())
        return make.bitCast(call->getArg(0), type);
    return nullptr;
}

} // namespace ad
