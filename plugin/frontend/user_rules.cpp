/* The macros of <ad.h> define an array: a word for the kind of rule, and up to three functions. From the first
 * function's prototype follows the signature that each other must have, which an error spells out. Its `const`s
 * then give a word for each argument, "reads", "writes" or "value", which joins the first word for the passes. */
#include "plugin/frontend/user_rules.h"

#include "plugin/frontend/ast.h"
#include "plugin/frontend/syntax.h"
#include "plugin/frontend/types.h"

#include <clang/AST/DeclCXX.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringExtras.h>

namespace ad {
namespace {

/* A function as a macro names it. */
struct Named {
    const Expr *expression;
    const FunctionDecl *function;
    const FunctionProtoType *prototype;
};

struct Parameter {
    QualType type;
    std::string name;
    int primal = -1; /* the parameter of the ruled function that this one is */
};

struct Signature {
    QualType result;
    SmallVector<Parameter> parameters = {};
};

/* What a type says of writes through it. A guess yields to what the function's body does. */
enum class Writes { No, GuessedNo, GuessedYes, Yes };

std::string wordFor(Writes writes, const std::string &suffix = "") {
    bool isGuess = writes == Writes::GuessedNo || writes == Writes::GuessedYes;
    return (writes >= Writes::GuessedYes ? " writes" : " reads") + suffix + (isGuess ? "?" : "");
}

/* `const` on a struct says nothing of what its members point to. But a `const std::vector` has such
 * pointers in a base, and is only read; so bases and references give a guess. */
class WriteFinder {
public:
    static Writes of(const ASTContext &context, QualType type) {
        if (WriteFinder(context, false).leadsToWrites(type))
            return Writes::Yes;
        if (type->isReferenceType() && !elementOf(context, type).isConstQualified())
            return Writes::GuessedYes;
        /* A `mutable` member is a cache or a workspace, which the body does write. */
        WriteFinder finder(context, true);
        return finder.leadsToWrites(type) && !finder.hasMutable ? Writes::GuessedNo : Writes::No;
    }

private:
    WriteFinder(const ASTContext &context, bool followsAll)
        : context(context), followsAll(followsAll) {}

    bool leadsToWrites(QualType type) {
        type = context.getBaseElementType(type);
        if (isDataPointer(type) || (followsAll && type->isReferenceType()))
            return leadsToWrites(elementOf(context, type)) ||
                   !elementOf(context, type).isConstQualified();
        const RecordDecl *record = type->getAsRecordDecl();
        if (!record || !seen.insert(record).second)
            return false;
        bool leads = false;
        for (const FieldDecl *field : record->fields()) {
            hasMutable |= field->isMutable();
            leads |= leadsToWrites(field->getType());
        }
        for (const CXXBaseSpecifier &base : basesOf(record))
            leads |= followsAll && leadsToWrites(base.getType());
        return leads;
    }

    const ASTContext &context;
    bool followsAll, hasMutable = false;
    llvm::SmallPtrSet<const RecordDecl *, 8> seen;
};

class Checker {
public:
    Checker(ASTContext &context, InitListExpr *fields) : context(context), fields(fields) {}

    /* The words for the arguments. Nothing after an error. */
    std::optional<std::string> check(StringRef kind) {
        bool isMark = kind == "rerun" || kind == "unreached" || kind == "unrounded";
        if (!read(1, ruled) || (kind != "inactive" && !isMark && !read(2, first)) ||
            (kind.starts_with("adjoint") && !read(3, second)))
            return std::nullopt;
        if (kind == "allocator")
            return checkAllocator() ? std::optional("") : std::nullopt;
        if (!checkNotBuiltIn())
            return std::nullopt;
        if (isMark)
            return "";
        if (kind == "inactive")
            return describeInactive();
        if (kind == "same_as")
            return checkSameAs() ? std::optional("") : std::nullopt;
        if (!checkScalars() ||
            !(kind == "tangent" ? checkTangent() : checkAdjoint(kind != "adjoint")))
            return std::nullopt;
        return describeArguments();
    }

private:
    bool read(unsigned index, Named &named) {
        Expr *expression = fields->getInit(index)->IgnoreParenCasts();
        const FunctionDecl *function = namedFunction(expression);
        if (!function)
            return reportError(context, expression, "a rule takes the name of a function here");
        named = {expression, function, function->getType()->getAs<FunctionProtoType>()};
        if (!named.prototype)
            return reportError(context, expression, "%0 has no prototype; declare its parameters",
                               function);
        return true;
    }

    /* Clang may turn its calls into instructions, which no rule would find. */
    bool checkNotBuiltIn() {
        return !ruled.function->getBuiltinID() ||
               reportError(context, ruled.expression,
                           "%0 is built into the compiler; call it from a function of your own, "
                           "and give that the rule",
                           ruled.function);
    }

    bool checkScalars() {
        QualType result = ruled.prototype->getReturnType();
        if (ruled.prototype->isVariadic())
            return reportError(context, ruled.expression,
                               "a variadic function cannot have a derivative rule; pass the "
                               "arguments in an array");
        if (!result->isVoidType() && (!isScalar(context, result) || result->isPointerType()))
            return reportError(context, ruled.expression,
                               "a function that returns %0 cannot have a derivative rule; let it "
                               "write its result through a pointer",
                               result);
        for (QualType type : ruled.prototype->param_types())
            if (!isScalar(context, type))
                return reportError(context, ruled.expression,
                                   "a function that takes %0 by value cannot have a derivative "
                                   "rule; pass a pointer to it",
                                   type);
        return true;
    }

    Parameter primal(unsigned index) const {
        StringRef name = index < ruled.function->getNumParams()
                             ? ruled.function->getParamDecl(index)->getName()
                             : "";
        return {ruled.prototype->getParamType(index).getUnqualifiedType(),
                name.empty() ? "a" + std::to_string(index + 1) : name.str(), int(index)};
    }

    QualType adjointType(QualType type) const {
        Qualifiers dropped;
        return context.getPointerType(
            isDataPointer(type) ? context.getUnqualifiedArrayType(type->getPointeeType(), dropped)
                                : type);
    }

    void addPairs(Signature &signature, bool isReverse) const {
        for (unsigned i = 0; i < ruled.prototype->getNumParams(); i++) {
            Parameter own = primal(i);
            signature.parameters.push_back(own);
            if (own.type->isRealFloatingType() || isDataPointer(own.type))
                signature.parameters.push_back(
                    {isReverse ? adjointType(own.type) : own.type, "d" + own.name});
        }
        QualType result = resultType();
        if (result->isRealFloatingType())
            signature.parameters.push_back(
                {isReverse ? result : context.getPointerType(result), "dresult"});
    }

    QualType resultType() const { return ruled.prototype->getReturnType().getUnqualifiedType(); }

    bool checkTangent() {
        Signature signature = {resultType()};
        addPairs(signature, false);
        return require(first, signature, "the tangent rule");
    }

    /* The augmented rule chooses the type of what it saves. */
    QualType savedType() const {
        QualType slot = first.prototype->getNumParams() > 1 ? first.prototype->getParamType(1)
                                                            : context.VoidPtrTy;
        return isDataPointer(slot) && isDataPointer(slot->getPointeeType())
                   ? slot->getPointeeType().getUnqualifiedType()
                   : QualType(context.VoidPtrTy);
    }

    QualType tapeType() const {
        for (NamedDecl *found :
             context.getTranslationUnitDecl()->lookup(&context.Idents.get("ad_tape")))
            if (auto *name = dyn_cast<TypedefNameDecl>(found))
                return context.getPointerType(context.getTypeDeclType(cast<TypeDecl>(name)));
        return context.VoidPtrTy;
    }

    bool checkAdjoint(bool withShadows) {
        QualType saved = savedType();
        Signature augment = {resultType(),
                             {{tapeType(), "tape"}, {context.getPointerType(saved), "saved"}}};
        for (unsigned i = 0; i < ruled.prototype->getNumParams(); i++) {
            augment.parameters.push_back(primal(i));
            if (withShadows && isDataPointer(primal(i).type))
                augment.parameters.push_back({primal(i).type, "d" + primal(i).name});
        }
        Signature reverse = {
            context.VoidTy,
            {{context.getPointerType(saved->getPointeeType().withConst()), "saved"}}};
        addPairs(reverse, true);
        return require(first, augment, "the augmented rule") &&
               require(second, reverse, "the reverse rule");
    }

    bool checkAllocator() {
        const FunctionProtoType *own = ruled.prototype;
        bool takesInteger = own->getNumParams() == 1 && own->getParamType(0)->isIntegerType() &&
                            isScalar(context, own->getParamType(0));
        QualType memory = isDataPointer(resultType()) ? resultType() : QualType(context.VoidPtrTy);
        QualType size = takesInteger ? own->getParamType(0) : context.getSizeType();
        /* A size in elements would leave the shadow too small, and `void` has none. */
        if (!isOpaque(elementOf(context, memory)))
            memory = context.VoidPtrTy;
        return require(ruled, {memory, {{size, "bytes"}}}, "the allocator") &&
               require(first, {context.VoidTy, {{memory, "memory"}}}, "the releasing function");
    }

    bool checkSameAs() {
        Signature signature = {first.prototype->getReturnType()};
        for (QualType type : first.prototype->param_types())
            signature.parameters.push_back({type, ""});
        return require(ruled, signature, "the function");
    }

    /* A rule may add or drop `const`, and take any data pointer as `void *`. */
    bool accepts(QualType actual, QualType expected) const {
        if (!isDataPointer(actual) || !isDataPointer(expected))
            return context.typesAreCompatible(actual.getUnqualifiedType(),
                                              expected.getUnqualifiedType());
        return actual->isVoidPointerType() ||
               context.hasSameUnqualifiedType(elementOf(context, actual),
                                              elementOf(context, expected));
    }

    bool fits(const FunctionProtoType *actual, const Signature &expected) const {
        if (actual->isVariadic() || actual->getNumParams() != expected.parameters.size() ||
            !accepts(actual->getReturnType(), expected.result))
            return false;
        return llvm::all_of(llvm::zip(actual->param_types(), expected.parameters), [&](auto pair) {
            return accepts(std::get<0>(pair), std::get<1>(pair).type);
        });
    }

    std::string declare(QualType type, std::string name) const {
        type.getAsStringInternal(name, context.getPrintingPolicy());
        return name;
    }

    std::string spell(const Signature &signature, StringRef name) const {
        SmallVector<std::string> parameters;
        for (const Parameter &parameter : signature.parameters)
            parameters.push_back(declare(parameter.type, parameter.name));
        std::string list = parameters.empty() ? "void" : llvm::join(parameters, ", ");
        return declare(signature.result, name.str() + "(" + list + ")");
    }

    bool require(const Named &rule, const Signature &expected, const char *role) {
        if (!fits(rule.prototype, expected))
            return reportError(context, rule.expression,
                               "%0 %1 has the wrong signature; expected '%2'", role, rule.function,
                               spell(expected, rule.function->getName()));
        for (auto [actual, parameter] :
             llvm::zip(rule.prototype->param_types(), expected.parameters))
            if (&rule == &first && parameter.primal >= 0)
                ruleTypes.push_back(actual);
        return true;
    }

    std::string elementSuffix(QualType element) const {
        if (auto *complex = element->getAs<ComplexType>())
            element = complex->getElementType();
        if (element->isIntegerType() && !element->isCharType())
            return ":int";
        std::string word = floatWord(context, element);
        return word.empty() ? "" : ":" + word;
    }

    /* Old prototypes lack `const`, so the rule's own counts too. */
    std::string describeArguments() const {
        std::string words;
        for (auto [index, type] : llvm::enumerate(ruled.prototype->param_types())) {
            Writes writes = WriteFinder::of(context, type);
            if (!ruleTypes.empty())
                writes = std::min(writes, WriteFinder::of(context, ruleTypes[index]));
            if (isDataPointer(type) || type->isReferenceType())
                words += wordFor(writes, elementSuffix(elementOf(context, type)));
            else
                words += " value";
        }
        return words;
    }

    /* Structs by value leave no way to tell which argument in IR is which parameter. */
    std::string describeInactive() const {
        ArrayRef<QualType> types = ruled.prototype->getParamTypes();
        bool isVariadic = ruled.prototype->isVariadic();
        auto isOneValue = [&](QualType type) {
            return isScalar(context, type) || type->isReferenceType();
        };
        if ((resultType()->isVoidType() || isOneValue(resultType())) &&
            llvm::all_of(types, isOneValue))
            return describeArguments() + (isVariadic ? " writes" : "");
        Writes most = isVariadic ? Writes::Yes : Writes::No;
        for (QualType type : types)
            most = std::max(most, WriteFinder::of(context, type));
        return wordFor(most);
    }

    ASTContext &context;
    InitListExpr *fields;
    Named ruled = {}, first = {}, second = {};
    SmallVector<QualType> ruleTypes; /* as which the first rule takes the function's parameters */
};

/* Functions in two namespaces may have one name. So would their rules, and clang would keep one. */
void makeLabelUnique(VarDecl *variable) {
    if (variable->getDeclContext()->getRedeclContext()->isTranslationUnit())
        return;
    std::string label =
        (variable->getName() + "." + Twine(variable->getLocation().getRawEncoding())).str();
    variable->dropAttr<AsmLabelAttr>();
    variable->addAttr(AsmLabelAttr::CreateImplicit(variable->getASTContext(), label));
}

} // namespace

void completeUserRule(Decl *declaration) {
    auto *variable = dyn_cast<VarDecl>(declaration);
    if (!variable || !identifierOf(variable).starts_with("__ad_rule_") ||
        variable->isInvalidDecl() || variable->isFromASTFile())
        return;
    auto *fields = dyn_cast_or_null<InitListExpr>(variable->getInit());
    if (!fields || fields->containsErrors() || fields->getNumInits() != 4)
        return;
    auto *kind = dyn_cast<StringLiteral>(fields->getInit(0)->IgnoreParenCasts());
    if (!kind)
        return;
    ASTContext &context = variable->getASTContext();
    std::optional<std::string> words = Checker(context, fields).check(kind->getString());
    if (!words)
        return;
    Syntax make{context, kind->getBeginLoc()};
    fields->setInit(0, make.bitCast(make.string(kind->getString().str() + *words),
                                    fields->getInit(0)->getType()));
    variable->setInit(fields); /* forgets a value that was computed already */
    makeLabelUnique(variable);
}

} // namespace ad
