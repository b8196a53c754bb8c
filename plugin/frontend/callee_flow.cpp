/* A field-based flow analysis of function pointers, which needs to know nothing of other pointers.
 *
 *   f name              the address of a function
 *   m offset signature  the members of all structs at that offset, whatever their pointers point to,
 *                       since programs cast a struct to another with the same head
 *   m signature         all of those, for a struct that is taken for an array of function pointers
 *   t prototype         all variables, parameters, results and elements of that type
 *   t void              those that hold a function pointer as `void *` or as an integer
 *   c name              the indirect calls in a function
 *
 * A cast changes nothing by itself: the value flows on to a place of the new type. A member also gets
 * all of its own type, which covers what reaches it through its address. */
#include "plugin/frontend/notes.h"

#include <clang/AST/RecursiveASTVisitor.h>

#include <set>

namespace ad {
namespace {

using namespace clang;

const FunctionType *calleeType(QualType type) {
    return type->isFunctionPointerType() ? type->getPointeeType()->getAs<FunctionType>()
                                         : type->getAs<FunctionType>();
}

class Flow : public RecursiveASTVisitor<Flow> {
public:
    explicit Flow(ASTContext &context) : context(context) {}

    std::set<std::string> edges;

    bool shouldVisitImplicitCode() const { return true; }

    bool VisitFunctionDecl(FunctionDecl *function) {
        if (function->doesThisDeclarationHaveABody()) {
            calls = "c " + symbol(function);
            connect(calls, calls);
        }
        return true;
    }

    bool VisitCallExpr(CallExpr *call) {
        if (!call->getDirectCallee())
            flow(call->getCallee(), calls);
        for (Expr *argument : call->arguments())
            flowByType(argument);
        return true;
    }

    bool VisitBinaryOperator(BinaryOperator *operation) {
        if (operation->getOpcode() == BO_Assign)
            flowInto(operation->getRHS(), memberOf(operation->getLHS()->IgnoreParens()));
        return true;
    }

    bool VisitVarDecl(VarDecl *variable) { return flowByType(variable->getInit()); }
    bool VisitReturnStmt(ReturnStmt *exit) { return flowByType(exit->getRetValue()); }

    bool VisitAtomicExpr(AtomicExpr *atomic) {
        for (Stmt *operand : atomic->children())
            flowByType(cast<Expr>(operand));
        return true;
    }

    bool VisitInitListExpr(InitListExpr *list) {
        if (!list->isSemanticForm())
            return true;
        const RecordDecl *record = list->getType()->getAsRecordDecl();
        SmallVector<const FieldDecl *> members;
        if (record && !record->isUnion())
            llvm::copy_if(record->fields(), std::back_inserter(members),
                          [](const FieldDecl *member) { return !member->isUnnamedBitField(); });
        for (auto [index, value] : llvm::enumerate(list->inits()))
            flowInto(value, index < members.size() ? members[index] : nullptr);
        return true;
    }

    /* What is read through the address of a member is of its type. */
    bool VisitUnaryOperator(UnaryOperator *operation) {
        if (operation->getOpcode() == UO_AddrOf &&
            operation->getSubExpr()->getType()->isFunctionPointerType())
            flowByType(operation->getSubExpr());
        return true;
    }

    /* `*(void **)&pointer = ...`, and a copy of one by memcpy. */
    bool VisitCastExpr(CastExpr *cast) {
        QualType from = cast->getSubExpr()->getType();
        if (cast->getCastKind() == CK_BitCast)
            for (QualType type : {from, cast->getType()})
                if (type->isPointerType() && type->getPointeeType()->isFunctionPointerType() &&
                    isa<UnaryOperator>(cast->getSubExpr()->IgnoreParens()))
                    join(typeNode(type->getPointeeType()), untyped);
        QualType element = cast->getType()->getPointeeType();
        if (cast->getCastKind() == CK_BitCast && !element.isNull() &&
            element->isFunctionPointerType() && !isa<CallExpr>(cast->getSubExpr()->IgnoreParens()))
            connect("m" + signature(element), typeNode(element));
        return true;
    }

    /* The members of a union may be read as each other. */
    bool VisitRecordDecl(RecordDecl *record) {
        if (record->isUnion())
            for (const FieldDecl *member : record->fields())
                if (member->getType()->isFunctionPointerType())
                    join(typeNode(member->getType()), untyped);
        return true;
    }

private:
    ASTContext &context;
    std::string calls;
    const std::string untyped = "t void";

    static std::string symbol(const FunctionDecl *function) {
        const auto *label = function->getMostRecentDecl()->getAttr<AsmLabelAttr>();
        return label ? label->getLabel().str() : function->getNameAsString();
    }

    void connect(const std::string &source, const std::string &sink) {
        edges.insert(source + '\t' + sink + '\n');
    }

    void join(const std::string &first, const std::string &second) {
        connect(first, second);
        connect(second, first);
    }

    /* A type without a prototype fits any, and that of a nameless struct differs from file to file. */
    std::string typeNode(QualType type) const {
        const auto *prototype = dyn_cast_or_null<FunctionProtoType>(calleeType(type));
        if (!prototype)
            return untyped;
        PrintingPolicy policy = context.getPrintingPolicy();
        policy.AnonymousTagLocations = false;
        std::string node = "t " + prototype->getReturnType().getCanonicalType().getAsString(policy);
        for (QualType parameter : prototype->param_types())
            node += ',' + parameter.getCanonicalType().getUnqualifiedType().getAsString(policy);
        return node;
    }

    static const FieldDecl *memberOf(const Expr *place) {
        const auto *access = dyn_cast<MemberExpr>(place);
        return access ? dyn_cast<FieldDecl>(access->getMemberDecl()) : nullptr;
    }

    static std::string signature(QualType type) {
        std::string letters;
        if (const auto *prototype = dyn_cast_or_null<FunctionProtoType>(calleeType(type)))
            for (QualType parameter : prototype->param_types())
                letters += parameter->isPointerType() ? " *" : " -";
        return letters;
    }

    std::string placeNode(QualType type, const FieldDecl *member) {
        const auto *prototype = dyn_cast_or_null<FunctionProtoType>(calleeType(type));
        if (!member || !prototype || member->getParent()->isUnion())
            return typeNode(type);
        std::string node = "m " + std::to_string(context.getFieldOffset(member)) + signature(type);
        connect(node, "m" + signature(type));
        connect(typeNode(type), node);
        return node;
    }

    bool flowByType(Expr *value) {
        flowInto(value, nullptr);
        return true;
    }

    void flowInto(Expr *value, const FieldDecl *member) {
        if (value && !value->getType().isNull() && value->getType()->isScalarType())
            flow(value, placeNode(value->getType(), member));
    }

    void flow(Expr *value, const std::string &sink) {
        value = value->IgnoreParens();
        auto *unary = dyn_cast<UnaryOperator>(value);
        auto *binary = dyn_cast<BinaryOperator>(value);
        auto *name = dyn_cast<DeclRefExpr>(value);
        if (auto *cast = dyn_cast<CastExpr>(value)) {
            CastKind kind = cast->getCastKind();
            bool makesPointer =
                calleeType(value->getType()) && !calleeType(cast->getSubExpr()->getType());
            if (makesPointer && kind != CK_NullToPointer &&
                !cast->isNullPointerConstant(context, Expr::NPC_NeverValueDependent))
                connect(untyped, sink);
            if (kind != CK_PointerToBoolean)
                flow(cast->getSubExpr(), sink);
        } else if (auto *choice = dyn_cast<AbstractConditionalOperator>(value)) {
            flow(choice->getTrueExpr(), sink);
            flow(choice->getFalseExpr(), sink);
        } else if (auto *hidden = dyn_cast<OpaqueValueExpr>(value);
                   hidden && hidden->getSourceExpr()) {
            flow(hidden->getSourceExpr(), sink);
        } else if (auto *block = dyn_cast<StmtExpr>(value)) {
            if (auto *last = dyn_cast_or_null<Expr>(block->getSubStmt()->body_back()))
                flow(last, sink);
        } else if (auto *constant = dyn_cast<FullExpr>(value)) {
            flow(constant->getSubExpr(), sink);
        } else if (binary && !binary->isComparisonOp() && !binary->isLogicalOp()) {
            flow(binary->getLHS(), sink);
            flow(binary->getRHS(), sink);
        } else if (unary && (value->getType()->isFunctionType() ||
                             unary->getSubExpr()->getType()->isFunctionType())) {
            flow(unary->getSubExpr(), sink);
        } else if (name && isa<FunctionDecl>(name->getDecl())) {
            connect("f " + symbol(clang::cast<FunctionDecl>(name->getDecl())), sink);
        } else if (calleeType(value->getType())) {
            connect(placeNode(value->getType(), memberOf(value)), sink);
        }
    }
};

} // namespace

std::string describeCalleeFlow(ASTContext &context) {
    if (context.getLangOpts().CPlusPlus || context.getLangOpts().ObjC)
        return "";
    Flow flow(context);
    flow.TraverseAST(context);
    std::string text;
    for (const std::string &edge : flow.edges)
        text += edge;
    return text;
}

} // namespace ad
