/* Spells an entry call as the request of docs/ir-form.md. */
#include "plugin/frontend/entry.h"
#include "plugin/frontend/shapes.h"
#include "plugin/frontend/syntax.h"

#include <clang/Sema/Sema.h>
#include <llvm/ADT/StringExtras.h>

namespace ad {
namespace {

bool isArrayDecay(const Expr *pointer) {
    return pointer->IgnoreParenImpCasts()->getType()->isArrayType();
}

/* True of the object `g`, and of `g[0]` or `g[0][0]` where `g` is an array. */
bool startsGlobal(const ASTContext &context, const Expr *object) {
    object = object->IgnoreParenImpCasts();
    if (auto *element = dyn_cast<ArraySubscriptExpr>(object)) {
        std::optional<llvm::APSInt> index = element->getIdx()->getIntegerConstantExpr(context);
        return index && index->isZero() && isArrayDecay(element->getBase()) &&
               startsGlobal(context, element->getBase());
    }
    auto *name = dyn_cast<DeclRefExpr>(object);
    auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    return variable && variable->hasGlobalStorage();
}

bool isWholeGlobal(const ASTContext &context, const Expr *pointer) {
    pointer = pointer->IgnoreParenCasts();
    if (auto *address = dyn_cast<UnaryOperator>(pointer))
        return address->getOpcode() == UO_AddrOf && startsGlobal(context, address->getSubExpr());
    return isArrayDecay(pointer) && startsGlobal(context, pointer);
}

CastExpr *conversionToBase(Expr *pointer) {
    auto *cast = dyn_cast<CastExpr>(pointer->IgnoreParens());
    if (cast && cast->getCastKind() == CK_NoOp)
        return conversionToBase(cast->getSubExpr());
    return cast && cast->getCastKind() == CK_DerivedToBase ? cast : nullptr;
}

/* The passes know a global by its own address, and a base class may lie at another. So the request
 * takes the whole object and its shadows, and leaves the conversion to the wrapper. */
void passWholeGlobal(ASTContext &context, Group &group) {
    CastExpr *toBase = conversionToBase(group.value);
    if (!toBase || group.shadows.empty() || !isWholeGlobal(context, group.value))
        return;
    Expr *whole = toBase->getSubExpr();
    SmallVector<Expr *, 1> shadows;
    for (Expr *shadow : group.shadows) {
        CastExpr *cast = conversionToBase(shadow);
        if (!cast || !context.hasCvrSimilarType(cast->getSubExpr()->getType(), whole->getType()))
            return;
        shadows.push_back(cast->getSubExpr());
    }
    group.type = whole->getType();
    group.value = whole;
    group.shadows = shadows;
    group.toBase = toBase;
}

StringRef wordOf(Marker marker) { return nameOf(marker).drop_front(strlen("ad_")); }

class Builder {
public:
    Builder(Sema &sema, const EntryCall &entry)
        : sema(sema), context(sema.Context), entry(entry), make{context, entry.location},
          shapes(context), hasResultGroup(returnsThroughPointer(context, entry)) {}

    Request build(QualType resultType) {
        addMode();
        addOptions();
        FunctionDecl *residual =
            entry.residual ? defineWrapper(sema, residualCall(context, entry)) : nullptr;
        if (residual)
            addWord("residual", make.untyped(residual));
        else if (entry.fillsArray())
            addArrayOptions();
        for (const Group &group : entry.reached)
            addReached(group);
        if (entry.callable)
            addCallable();
        for (const Group &group : entry.groups)
            addGroup(group);
        if (hasResultGroup)
            addResultGroup();
        FunctionDecl *wrapper = defineWrapper(sema, entry);
        bool isVoid = resultType->isVoidType();
        Expr *call = callRequest(wrapper, isVoid ? QualType(context.DoubleTy) : resultType);
        return {isVoid ? make.cast(call, resultType, CK_ToVoid) : call, wrapper, residual};
    }

private:
    Sema &sema;
    ASTContext &context;
    const EntryCall &entry;
    Syntax make;
    Shapes shapes;
    bool hasResultGroup;
    SmallVector<std::string> words;
    SmallVector<Expr *> operands;

    void addWord(const Twine &word, ArrayRef<Expr *> itsOperands = {}) {
        words.push_back(word.str());
        llvm::append_range(operands, itsOperands);
    }

    void addMode() {
        static const char *const modeWords[] = {"reverse", "forward",        "augment",
                                                "adjoint", "jacobian",       "gradient",
                                                "hessian", "hessian_vector", "solve"};
        addWord(modeWords[size_t(entry.mode)]);
        if (entry.tape)
            operands.push_back(entry.tape);
    }

    void addOptions() {
        if (entry.width > 1 || (entry.hasWidth && entry.fillsArray()))
            addWord("width=" + Twine(entry.width));
        if (entry.runtimeActivity)
            addWord("runtime_activity");
        if (entry.unchanged)
            addWord("unchanged");
        if (entry.keep)
            addWord("keep");
        if (entry.budget)
            addWord("budget", entry.budget);
        if (entry.primal && !hasResultGroup)
            addWord("primal", entry.primal);
        if (!entry.seeds.empty())
            addWord("seed", entry.seeds);
        if (entry.tangent && !hasResultGroup)
            addWord("tangent", entry.tangent);
    }

    std::string elementSuffix(const Expr *array) const {
        return "=" + floatWord(context, declaredElementOf(context, array));
    }

    void addArrayOptions() {
        addWord("into" + (entry.isSparse ? "=sparse" : elementSuffix(entry.into)), entry.into);
        if (entry.forward || entry.backward)
            addWord(entry.forward ? "forward" : "backward");
        if (entry.batch)
            addWord("batch", entry.batch);
        if (!entry.strides.empty())
            addWord("strides", entry.strides);
        if (entry.along)
            addWord("along", entry.along);
        if (entry.gradient)
            addWord("gradient", entry.gradient);
    }

    void addReached(const Group &group) {
        bool isConstant = llvm::any_of(group.shadows, [&](const Expr *shadow) {
            return elementOf(context, shadow->getType()).isConstQualified();
        });
        if (group.marker == Marker::Wrt)
            addWord("wrt" + shapes.suffix(declaredElementOf(context, group.value)) +
                        (isConstant ? "!" : ""),
                    group.value);
        else
            addWord("reached-" + wordOf(group.marker) + elementSuffix(group.value), group.value);
        llvm::append_range(operands, group.shadows);
        operands.push_back(group.count);
    }

    std::string suffixes(const Group &group) {
        if (!isScalar(context, group.type))
            return shapes.suffix(group.type) + "!";
        if (!isDataPointer(group.type))
            return "";
        bool hasShadow = !group.shadows.empty() || group.count;
        bool namesGlobal = hasShadow && isWholeGlobal(context, group.value);
        return (group.count ? elementSuffix(group.value) : "") +
               shapes.suffix(declaredElementOf(context, group.value)) + (namesGlobal ? "@" : "");
    }

    void addGroup(const Group &group) {
        auto passed = [&](Expr *value) {
            return isScalar(context, group.type) ? value : make.temporary(value, group.type);
        };
        addWord(wordOf(group.marker) + suffixes(group));
        if (group.marker == Marker::DupV)
            operands.push_back(group.bytes);
        operands.push_back(passed(group.value));
        if (group.marker == Marker::Scratch)
            operands.push_back(group.bytes);
        if (group.count)
            operands.push_back(group.count);
        for (Expr *shadow : group.shadows)
            operands.push_back(entry.mode == Mode::Forward ? passed(shadow) : shadow);
    }

    /* An object may keep active numbers in its members, or where those point. */
    void addCallable() {
        QualType type = entry.callable->getType(), object = type->getPointeeType();
        bool isContext = entry.method() && (holdsDataPointers(object) ||
                                            (holdsFloats(object) && !entry.method()->isConst()));
        addGroup({isContext ? Marker::Context : Marker::Const, type, entry.callable});
    }

    void addResultGroup() {
        QualType type = entry.resultType();
        Expr *result = entry.primal ? entry.primal : make.zeroed(type);
        if (entry.tangent)
            addWord("dupv" + shapes.suffix(type) + "!", {make.sizeOf(type), result, entry.tangent});
        else
            addWord("const" + shapes.suffix(type) + "!", result);
    }

    Expr *callRequest(FunctionDecl *wrapper, QualType resultType) {
        std::string shapeText = shapes.text();
        QualType text = context.getPointerType(context.CharTy);
        SmallVector<Expr *> arguments = {make.untyped(wrapper), make.string(llvm::join(words, " ")),
                                         shapeText.empty() ? make.zero(text)
                                                           : make.string(shapeText)};
        llvm::append_range(arguments, operands);

        StringRef name = entry.mode == Mode::Augment ? "__ad_request_tape" : "__ad_request";
        FunctionDecl *request =
            make.function(name, SC_Extern, resultType, {context.VoidPtrTy, text, text}, true);
        request->addAttr(NoThrowAttr::CreateImplicit(context));
        return make.call(make.addressOf(request), arguments, resultType);
    }
};

} // namespace

Request buildRequest(Sema &sema, EntryCall entry, QualType resultType) {
    for (Group &group : entry.groups)
        passWholeGlobal(sema.Context, group);
    return Builder(sema, entry).build(resultType);
}

} // namespace ad
