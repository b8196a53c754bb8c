/* An entry call as the user wrote it, and the two steps that make a request of it. */
#ifndef AD_PLUGIN_FRONTEND_ENTRY_H
#define AD_PLUGIN_FRONTEND_ENTRY_H

#include "plugin/frontend/ast.h"

#include <clang/AST/DeclCXX.h>

#include <optional>

namespace clang {
class Sema;
}

namespace ad {

/* The entry points: __ad_autodiff, __ad_fwddiff, __ad_augment, __ad_reverse; and then those that
 * fill an array; and __ad_solve. */
enum class Mode {
    Reverse,
    Forward,
    Augment,
    Adjoint,
    Jacobian,
    Gradient,
    Hessian,
    HessianVector,
    Solve
};

/* The groups come first, then the options. */
enum class Marker {
    Const,
    Dup,
    DupNoNeed,
    DupV,
    Scratch,
    Context,
    Out,
    Input,
    Output,
    InOut,
    Primal,
    Seed,
    Width,
    Tangent,
    RuntimeActivity,
    Unchanged,
    Keep,
    Wrt,
    Into,
    Batch,
    Forward,
    Backward,
    Strides,
    Along,
    Gradient,
    Budget,
    Unsupported,
};

/* What is passed for one parameter of fn. */
struct Group {
    Marker marker;
    QualType type; /* the parameter's */
    Expr *value = nullptr;
    Expr *bytes = nullptr; /* ad_dupv's stride, or ad_scratch's size */
    SmallVector<Expr *, 1> shadows = {};
    Expr *count = nullptr;      /* of ad_input, ad_output or ad_inout */
    CastExpr *toBase = nullptr; /* if the wrapper is to convert; `type` is then the value's */
    bool isCopied = false;      /* `type` is a pointer to an object that fn takes a copy of */
};

/* A call that passed every check. Its values are converted to the types that fn takes. */
struct EntryCall {
    Mode mode;
    SourceLocation location;
    FunctionDecl *function = nullptr; /* fn, if it is known now */
    Expr *callable = nullptr;         /* a pointer to fn, or to the object whose operator() it is */
    /* A member function's object comes first, unless it is the callable. */
    const FunctionProtoType *prototype = nullptr;
    bool isEnzyme = false; /* the call has Enzyme's name, and may return several derivatives */
    unsigned width = 1;
    bool runtimeActivity = false, unchanged = false, keep = false;
    Expr *tape = nullptr, *primal = nullptr, *tangent = nullptr, *budget = nullptr;
    SmallVector<Expr *, 1> seeds = {};
    SmallVector<Group> groups = {};
    SmallVector<Group, 1> reached = {}; /* ad_wrt, and arrays that are no parameter */
    bool hasWidth = false, forward = false, backward = false;
    Expr *into = nullptr, *batch = nullptr, *along = nullptr, *gradient = nullptr;
    SmallVector<Expr *, 3> strides = {};
    bool isSparse = false;            /* `into` is */
    FunctionDecl *residual = nullptr; /* of a solve, whose fn is the solver */

    CXXMethodDecl *method() const {
        return function && function->isCXXInstanceMember() ? cast<CXXMethodDecl>(function)
                                                           : nullptr;
    }
    bool fillsArray() const { return mode >= Mode::Jacobian; }
    QualType resultType() const { return prototype->getReturnType().getUnqualifiedType(); }
};

/* The names of <ad.h>, and Enzyme's for the same. */
std::optional<Mode> entryMode(const Decl *declaration);
bool isMarkerList(const DeclContext *context);
std::optional<Marker> markerOf(const Expr *expression);
StringRef nameOf(Marker marker);

/* Checks an entry call. Where it is wrong, reports the first error and returns nothing. */
std::optional<EntryCall> readEntryCall(Sema &sema, CallExpr *call, Mode mode);

/* The call of docs/ir-form.md, and the wrapper around fn that it names. */
struct Request {
    Expr *call;
    FunctionDecl *wrapper, *residual = nullptr; /* the second is the wrapper of a solve's */
};
Request buildRequest(Sema &sema, EntryCall entry, QualType resultType);

/* The wrapper takes the callable, if there is one, and then each group's value; what is no scalar
 * comes through a pointer. A last pointer may stand for the result. */
FunctionDecl *defineWrapper(Sema &sema, const EntryCall &entry);
/* The call of a solve's residual, for its wrapper. */
EntryCall residualCall(ASTContext &context, const EntryCall &solve);
bool returnsThroughPointer(const ASTContext &context, const EntryCall &entry);

} // namespace ad

#endif
