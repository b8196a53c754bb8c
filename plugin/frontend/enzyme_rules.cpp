/* Enzyme's registrations become what the macros of <ad.h> would have written. A custom derivative
 * gets an adapter with our signature, and user_rules.cpp checks the outcome like any rule. */
#include "plugin/frontend/compat.h"
#include "plugin/frontend/enzyme.h"
#include "plugin/frontend/syntax.h"
#include "plugin/frontend/types.h"

#include <clang/Basic/ParsedAttrInfo.h>
#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/Sema.h>

namespace ad {
namespace {

constexpr const char *inactiveWord = "enzyme_inactive", *likeWord = "enzyme_function_like";

using Types = SmallVector<QualType>;
using Exprs = SmallVector<Expr *>;

FunctionDecl *functionIn(Expr *field) {
    FunctionDecl *function = namedFunction(field);
    return function && function->getType()->isFunctionProtoType() &&
                   !function->isCXXInstanceMember()
               ? function
               : nullptr;
}

class Translator {
public:
    Translator(ASTContext &context, SourceLocation at) : context(context), make{context, at} {}

    SmallVector<Decl *> definitions;

    /* Returns true, so that a translation can end with it. */
    bool addRule(StringRef kind, ArrayRef<FunctionDecl *> functions) {
        Exprs fields = {make.bitCast(make.string(kind), context.VoidPtrTy)};
        for (FunctionDecl *function : functions)
            fields.push_back(make.untyped(function));
        fields.resize(4, make.zero(context.VoidPtrTy));
        definitions.push_back(make.keptVariable(newName("__ad_rule_"), make.list(fields)));
        return true;
    }

    bool addLikeness(FunctionDecl *function, StringRef name) {
        fields = {make.addressOf(function), make.characters(name)};
        return readFunctions({0}) && translateLikeness();
    }

    /* As clang lists an annotated variable, which it does only beside the definition. */
    bool addInactive(VarDecl *variable) {
        Exprs entry = {make.bitCast(make.address(make.object(variable)), context.VoidPtrTy),
                       make.bitCast(make.string(inactiveWord), context.VoidPtrTy)};
        definitions.push_back(make.keptVariable(newName("__ad_inactive_"), make.list(entry)));
        return true;
    }

    bool translate(VarDecl *variable) {
        Expr *initialiser = variable->getInit();
        auto *list = dyn_cast<InitListExpr>(initialiser);
        fields = list ? Exprs(list->inits()) : Exprs{initialiser};
        StringRef name = variable->getName().drop_front(strlen("__enzyme_"));
        if (name.starts_with("nofree"))
            return true;
        if (name.starts_with("inactivefn"))
            return readFunctions({0}) && addRule("inactive", {ruled()});
        if (name.starts_with("allocation_like"))
            return readFunctions({0, 3}) && translateAllocator();
        if (name.starts_with("inactive_global"))
            return translateInactiveGlobal();
        if (name.starts_with("function_like"))
            return readFunctions({0}) && translateLikeness();
        if (name.starts_with("register_derivative"))
            return readFunctions({0, 1}) && translateTangent(named[1]);
        if (name.starts_with("register_gradient"))
            return readFunctions({0, 1, 2}) && translateAdjoint(named[1], named[2]);
        return refuseEnzymeName(context, initialiser, variable);
    }

private:
    ASTContext &context;
    Syntax make;
    Exprs fields;
    SmallVector<FunctionDecl *> named;

    FunctionDecl *ruled() const { return named[0]; }
    QualType result() const { return ruled()->getReturnType().getUnqualifiedType(); }
    QualType pointerTo(QualType type) const { return context.getPointerType(type); }

    static Types parametersOf(const FunctionDecl *function) {
        return Types(function->getType()->castAs<FunctionProtoType>()->getParamTypes());
    }

    std::string newName(StringRef prefix) const {
        static unsigned serial;
        return (prefix + "enzyme_" + Twine(make.at.getRawEncoding()) + "_" + Twine(serial++)).str();
    }

    bool readFunctions(ArrayRef<unsigned> indices) {
        for (unsigned index : indices) {
            named.push_back(index < fields.size() ? functionIn(fields[index]) : nullptr);
            if (!named.back())
                return reportError(context, make.at,
                                   "entry %0 of this registration must name a function with a "
                                   "prototype",
                                   index + 1);
        }
        return true;
    }

    /* An allocator that takes an arena keeps its state in the program's memory, and may hand out the same
     * bytes again without a release. So it is not like `malloc`, and is differentiated as any pool is. */
    bool translateAllocator() {
        auto takesMore = [](const FunctionDecl *function) { return function->getNumParams() > 1; };
        return llvm::any_of(named, takesMore) || addRule("allocator", named);
    }

    bool translateInactiveGlobal() {
        Expr *named = fields.empty() ? nullptr : fields[0]->IgnoreParenCasts();
        if (auto *address = dyn_cast_or_null<UnaryOperator>(named))
            named = address->getSubExpr()->IgnoreParens();
        auto *name = dyn_cast_or_null<DeclRefExpr>(named);
        auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
        return variable ? addInactive(variable)
                        : reportError(context, make.at,
                                      "this registration must be the address of a whole variable");
    }

    bool translateLikeness() {
        auto *known =
            fields.size() > 1 ? dyn_cast<StringLiteral>(fields[1]->IgnoreParenCasts()) : nullptr;
        if (!known || !known->isOrdinary())
            return reportError(context, fields[0], "the name of a function must follow, in quotes");
        return addRule("same_as", {ruled(), make.function(known->getString(), SC_Extern, result(),
                                                          parametersOf(ruled()), false)});
    }

    /* Adapters */

    /* The ruled function's parameters, with a second one for each pointer and, if `ofNumber` gives
     * a type, for each floating number. */
    Types pairs(llvm::function_ref<QualType(QualType)> ofNumber = nullptr) const {
        Types types;
        for (QualType type : parametersOf(ruled())) {
            types.push_back(type);
            if (isDataPointer(type))
                types.push_back(type);
            else if (type->isRealFloatingType() && ofNumber)
                types.push_back(ofNumber(type));
        }
        return types;
    }

    bool takes(const FunctionDecl *rule, ArrayRef<QualType> expected) const {
        auto fits = [&](QualType actual, QualType wanted) {
            return context.hasSameUnqualifiedType(actual, wanted) ||
                   (isDataPointer(actual) && isDataPointer(wanted));
        };
        Types actual = parametersOf(rule);
        return !rule->isVariadic() &&
               std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(), fits);
    }

    std::optional<SmallVector<int64_t>> returns(const FunctionDecl *rule, Types members) const {
        llvm::erase_if(members, [](QualType type) { return type->isVoidType(); });
        return offsetsWithin(context, rule->getReturnType(), members);
    }

    bool refuse(unsigned field, ArrayRef<QualType> members, ArrayRef<QualType> parameters,
                const char *macro) const {
        return reportError(
            context, fields[field], "%0 has the wrong signature; expected '%1 (%2)', or use '%3'",
            named[field], spellMembers(context, members), spellTypes(context, parameters), macro);
    }

    FunctionDecl *openAdapter(QualType returned, ArrayRef<QualType> parameters) const {
        return make.function(newName("__ad_"), SC_Static, returned, parameters, false);
    }

    FunctionDecl *closeAdapter(FunctionDecl *adapter, ArrayRef<Expr *> steps) {
        make.define(adapter, make.sequence(steps));
        definitions.push_back(adapter);
        return adapter;
    }

    Expr *callRule(FunctionDecl *rule, Exprs arguments) const {
        for (auto [argument, type] : llvm::zip(arguments, parametersOf(rule)))
            if (isDataPointer(type))
                argument = make.bitCast(argument, type);
        return make.call(make.addressOf(rule), arguments, rule->getReturnType());
    }

    Expr *callRuntime(StringRef name, QualType returned, ArrayRef<Expr *> arguments) const {
        Types types(llvm::map_range(arguments, std::mem_fn(&Expr::getType)));
        return make.call(make.addressOf(make.function(name, SC_Extern, returned, types, false)),
                         arguments, returned);
    }

    Expr *member(Expr *object, int64_t offset, QualType type) const {
        return make.load(make.dereference(make.pointerAt(object, offset, type)));
    }

    /* Enzyme's rules do not expect a null shadow. Integers are their own. */
    Expr *checkedShadow(ParmVarDecl *primal, ParmVarDecl *shadow, Exprs &steps) const {
        QualType element = elementOf(context, primal->getType());
        if (element->isIntegerType() && !element->isCharType())
            return make.valueOf(primal);
        std::string message = make.at.printToString(context.getSourceManager()) +
                              ": error: this rule is called with constant memory, which has no "
                              "shadow\n  way out: pass it under 'enzyme_dup', or use "
                              "AD_TANGENT_RULE or AD_ADJOINT_RULE, which get a null shadow";
        Expr *isMissing = make.binary(BO_LT, make.isSet(make.valueOf(shadow)),
                                      make.isSet(make.valueOf(primal)), context.IntTy);
        steps.push_back(
            callRuntime("__ad_fail_if", context.VoidTy, {isMissing, make.string(message)}));
        return make.valueOf(shadow);
    }

    struct Passed {
        Exprs plain, withShadows, withTangents;
        Exprs companions; /* of the floating numbers */
    };

    /* Takes the pairs off an adapter's parameters. */
    Passed takePairs(ArrayRef<ParmVarDecl *> &rest, bool numbersArePaired, Exprs &steps) const {
        Passed passed;
        for (QualType type : parametersOf(ruled())) {
            ParmVarDecl *primal = takeFirst(rest);
            for (Exprs *list : {&passed.plain, &passed.withShadows, &passed.withTangents})
                list->push_back(make.valueOf(primal));
            if (isDataPointer(type)) {
                passed.withShadows.push_back(checkedShadow(primal, takeFirst(rest), steps));
                passed.withTangents.push_back(passed.withShadows.back());
            } else if (type->isRealFloatingType() && numbersArePaired) {
                passed.companions.push_back(make.valueOf(takeFirst(rest)));
                passed.withTangents.push_back(passed.companions.back());
            }
        }
        return passed;
    }

    bool checkPlainSignature() const {
        auto isPlain = [](QualType type) { return type->isRealType() || type->isPointerType(); };
        return ((result()->isVoidType() || result()->isRealType()) &&
                llvm::all_of(parametersOf(ruled()), isPlain)) ||
               reportError(context, fields[0],
                           "a function with a derivative rule takes numbers and pointers, and "
                           "returns a number or nothing; give the rule to such a wrapper");
    }

    /* Then it can be called beside a rule that does not return its result. */
    bool onlyReads() const {
        return llvm::none_of(parametersOf(ruled()), [&](QualType type) {
            return isDataPointer(type) && !elementOf(context, type).isConstQualified();
        });
    }

    /* The rule returns the result and its tangent or, if the function writes nothing, just that. */
    bool translateTangent(FunctionDecl *rule) {
        if (!checkPlainSignature())
            return false;
        Types parameters = pairs([](QualType type) { return type; });
        bool hasTangent = result()->isRealFloatingType();
        Types members(hasTangent ? 2 : 1, result());
        auto offsets = returns(rule, members);
        bool givesTangentOnly = hasTangent && onlyReads() && returns(rule, {result()});
        if (!takes(rule, parameters) || !(offsets || givesTangentOnly))
            return refuse(1, members, parameters, "AD_TANGENT_RULE");

        if (hasTangent)
            parameters.push_back(pointerTo(result()));
        FunctionDecl *adapter = openAdapter(result(), parameters);
        ArrayRef<ParmVarDecl *> rest = adapter->parameters();
        Exprs steps;
        Passed passed = takePairs(rest, true, steps);
        Expr *call = callRule(rule, passed.withTangents);
        if (!result()->isVoidType()) {
            Expr *object = make.once(make.temporary(call, call->getType()));
            steps.push_back(object);
            if (hasTangent)
                steps.push_back(
                    make.assign(make.dereference(make.valueOf(rest[0])),
                                member(object, offsets ? offsets->back() : 0, result())));
            call = offsets ? member(object, 0, result()) : callRule(ruled(), passed.plain);
        }
        steps.push_back(call);
        return addRule("tangent", {ruled(), closeAdapter(adapter, steps)});
    }

    /* All that the rule returns is saved. Its tape comes first in there. */
    FunctionDecl *adaptAugmented(FunctionDecl *rule, bool hasTape,
                                 std::optional<int64_t> resultAt) {
        Types parameters = {context.VoidPtrTy, pointerTo(context.VoidPtrTy)};
        llvm::append_range(parameters, pairs());
        FunctionDecl *adapter = openAdapter(result(), parameters);
        ArrayRef<ParmVarDecl *> rest = adapter->parameters();
        Expr *tape = make.valueOf(takeFirst(rest));
        Expr *saved = make.dereference(make.valueOf(takeFirst(rest)));
        Exprs steps;
        Passed passed = takePairs(rest, false, steps);
        Expr *call = callRule(rule, passed.withShadows), *object = nullptr;
        QualType returned = call->getType();
        if (hasTape) {
            steps.push_back(
                make.assign(saved, callRuntime("__ad_tape_allocate", context.VoidPtrTy,
                                               {tape, make.integer(1), make.sizeOf(returned)})));
            object = make.load(saved);
            steps.push_back(
                make.assign(make.dereference(make.pointerAt(object, 0, returned)), call));
        } else {
            object = resultAt ? make.once(make.temporary(call, returned)) : nullptr;
            steps.push_back(object ? object : make.cast(call, context.VoidTy, CK_ToVoid));
        }
        steps.push_back(resultAt                 ? member(object, *resultAt, result())
                        : result()->isVoidType() ? make.cast(make.integer(0), result(), CK_ToVoid)
                                                 : callRule(ruled(), passed.plain));
        return closeAdapter(adapter, steps);
    }

    FunctionDecl *adaptReverse(FunctionDecl *rule, ArrayRef<int64_t> offsets, QualType tape,
                               bool isSaved) {
        Types parameters = {context.VoidPtrTy};
        llvm::append_range(parameters, pairs([&](QualType type) { return pointerTo(type); }));
        if (result()->isRealFloatingType())
            parameters.push_back(result());
        FunctionDecl *adapter = openAdapter(context.VoidTy, parameters);
        ArrayRef<ParmVarDecl *> rest = adapter->parameters();
        Expr *saved = make.valueOf(takeFirst(rest));
        Exprs steps;
        Passed passed = takePairs(rest, true, steps);
        if (!rest.empty())
            passed.withShadows.push_back(make.valueOf(rest[0]));
        if (!tape->isVoidType())
            passed.withShadows.push_back(isSaved ? member(saved, 0, tape) : make.zero(tape));
        Expr *call = callRule(rule, passed.withShadows);
        Expr *object = offsets.empty() ? call : make.once(make.temporary(call, call->getType()));
        steps.push_back(object);
        for (auto [pointer, offset] : llvm::zip(passed.companions, offsets)) {
            Expr *adjoint = make.dereference(pointer);
            QualType type = adjoint->getType();
            steps.push_back(make.assign(adjoint, make.binary(BO_Add, make.load(adjoint),
                                                             member(object, offset, type), type)));
        }
        return closeAdapter(adapter, steps);
    }

    /* The reverse rule's last parameter tells whether there is a tape, and its type. */
    bool translateAdjoint(FunctionDecl *augmented, FunctionDecl *reverse) {
        if (!checkPlainSignature())
            return false;
        Types parameters = pairs(), adjoints = parametersOf(ruled());
        llvm::erase_if(adjoints, [](QualType type) { return !type->isRealFloatingType(); });
        if (result()->isRealFloatingType())
            parameters.push_back(result());
        QualType tape = context.VoidTy;
        if (reverse->getNumParams() > parameters.size())
            parameters.push_back(tape = parametersOf(reverse).back());
        auto adjointOffsets = returns(reverse, adjoints);
        if (!takes(reverse, parameters) || !adjointOffsets || tape->isReferenceType())
            return refuse(2, adjoints, parameters, "AD_ADJOINT_RULE");
        /* A tape that is a pointer may be missing on either side, and is then null. */
        QualType saved = tape;
        if (augmented->getReturnType()->isVoidType() && tape->isPointerType())
            saved = context.VoidTy;
        auto offsets = returns(augmented, {saved, result()});
        if (!offsets && tape->isVoidType())
            offsets = returns(augmented, {context.VoidPtrTy, result()});
        if (!takes(augmented, pairs()) ||
            !(offsets || (onlyReads() && returns(augmented, {saved}))))
            return refuse(1, {tape, result()}, pairs(), "AD_ADJOINT_RULE");
        bool isSaved = !saved->isVoidType();
        auto resultAt =
            offsets && !result()->isVoidType() ? std::optional(offsets->back()) : std::nullopt;
        return addRule("adjoint_with_shadows",
                       {ruled(), adaptAugmented(augmented, isSaved, resultAt),
                        adaptReverse(reverse, *adjointOffsets, tape, isSaved)});
    }
};

/* Clang would only warn of an unknown attribute, and the derivative would be another. Each is kept as
 * an annotation of its word and its argument: a function's until its declaration is complete, and a
 * variable's for plugin/prepare/stop.c. */
class EnzymeAttribute : public ParsedAttrInfo {
public:
    EnzymeAttribute(const char *word, const char *scoped, unsigned arguments, const char *wayOut)
        : word(word), wayOut(wayOut), spellings{{ParsedAttr::AS_GNU, word},
                                                {ParsedAttr::AS_C23, word},
                                                {ParsedAttr::AS_CXX11, word},
                                                {ParsedAttr::AS_C23, scoped},
                                                {ParsedAttr::AS_CXX11, scoped}} {
        Spellings = spellings;
        NumArgs = arguments;
    }

    AttrHandling handleDeclAttribute(Sema &sema, Decl *declaration,
                                     const ParsedAttr &attribute) const override {
        ASTContext &context = declaration->getASTContext();
        bool isPlainFunction = isa<FunctionDecl>(declaration) && !isa<CXXMethodDecl>(declaration);
        bool isVariable = word == inactiveWord && isa<VarDecl, FieldDecl>(declaration);
        if (!(isPlainFunction || isVariable) || declaration->isLocalExternDecl()) {
            reportError(context, declaration->getLocation(),
                        "'%0' is for %select{|variables, and for }1functions at file scope; %2",
                        word, word == inactiveWord, wayOut);
            return AttributeNotApplied;
        }
        StringRef argument;
        if (NumArgs && !attribute.checkExactlyNumArgs(sema, NumArgs))
            return AttributeNotApplied;
        if (NumArgs && !sema.checkStringLiteralArgumentAttr(attribute, 0, argument))
            return AttributeNotApplied;
        declaration->addAttr(
            AnnotateAttr::CreateImplicit(context, (word + argument).str(), nullptr, 0));
        return AttributeApplied;
    }

private:
    const char *word, *wayOut;
    Spelling spellings[5];
};

struct InactiveAttribute : EnzymeAttribute {
    InactiveAttribute()
        : EnzymeAttribute(inactiveWord, "enzyme::inactive", 0, "use '__ad_stop' on the value") {}
};

struct LikeAttribute : EnzymeAttribute {
    LikeAttribute()
        : EnzymeAttribute(likeWord, "enzyme::function_like", 1, "call this from such a function") {}
};

ParsedAttrInfoRegistry::Add<InactiveAttribute> inactiveRegistration(inactiveWord, "");
ParsedAttrInfoRegistry::Add<LikeAttribute> likeRegistration(likeWord, "");

} // namespace

SmallVector<Decl *> translateEnzymeRule(Decl *declaration) {
    if (declaration->isInvalidDecl() || declaration->isTemplated())
        return {};
    Translator translator(declaration->getASTContext(), declaration->getLocation());
    auto *variable = dyn_cast<VarDecl>(declaration);
    if (auto *function = dyn_cast<FunctionDecl>(declaration)) {
        for (const AnnotateAttr *mark : function->specific_attrs<AnnotateAttr>())
            if (mark->getAnnotation() == inactiveWord)
                translator.addRule("inactive", function);
            else if (StringRef name = mark->getAnnotation(); name.consume_front(likeWord))
                translator.addLikeness(function, name);
    } else if (variable && hasEnzymeName(variable) && variable->getInit() &&
               !variable->getInit()->containsErrors()) {
        variable->setReferenced();
        variable->setIsUsed();
        translator.translate(variable);
    } else if (variable && !variable->isThisDeclarationADefinition() && !variable->getTLSKind()) {
        for (const AnnotateAttr *mark : variable->specific_attrs<AnnotateAttr>())
            if (mark->getAnnotation() == inactiveWord)
                translator.addInactive(variable);
    }
    return translator.definitions;
}

} // namespace ad
