/* A program may call a function of its own `gamma` or `y1`, since ISO C does not reserve those names.
 * So a function on floating numbers is taken for libm's only if its name is reserved, or a system header
 * declares it, or clang takes it so itself. C23 reserves its new names only where the header has them. */
#include "plugin/frontend/notes.h"

#include "plugin/frontend/ast.h"

#include <clang/Basic/SourceManager.h>

namespace ad {
namespace {

/* Of C17's <math.h> and <complex.h>, without their suffixes. */
constexpr llvm::StringLiteral reserved[] = {
    "acos",      "acosh",      "asin",  "asinh",     "atan",   "atan2",  "atanh",   "cabs",
    "cacos",     "cacosh",     "carg",  "casin",     "casinh", "catan",  "catanh",  "cbrt",
    "ccos",      "ccosh",      "ceil",  "cexp",      "cimag",  "clog",   "conj",    "copysign",
    "cos",       "cosh",       "cpow",  "cproj",     "creal",  "csin",   "csinh",   "csqrt",
    "ctan",      "ctanh",      "erf",   "erfc",      "exp",    "exp2",   "expm1",   "fabs",
    "fdim",      "floor",      "fma",   "fmax",      "fmin",   "fmod",   "frexp",   "hypot",
    "ilogb",     "isinf",      "isnan", "ldexp",     "lgamma", "llrint", "llround", "log",
    "log10",     "log1p",      "log2",  "logb",      "lrint",  "lround", "modf",    "nearbyint",
    "nextafter", "nexttoward", "pow",   "remainder", "remquo", "rint",   "round",   "scalbln",
    "scalbn",    "sin",        "sinh",  "sqrt",      "tan",    "tanh",   "tgamma",  "trunc"};

bool isReserved(StringRef name) {
    return name.starts_with("_") || llvm::is_contained(reserved, name) ||
           ((name.consume_back("f") || name.consume_back("l")) &&
            llvm::is_contained(reserved, name));
}

bool isInSystemHeader(const Decl *declaration) {
    return declaration->getASTContext().getSourceManager().isInSystemHeader(
        declaration->getLocation());
}

/* A declaration without a prototype shows only the result. */
bool computesWithFloats(const FunctionDecl *function) {
    return function->getReturnType()->isFloatingType() ||
           llvm::any_of(function->parameters(), [](const ParmVarDecl *parameter) {
               return parameter->getType()->isFloatingType();
           });
}

bool isNamesake(const FunctionDecl *function) {
    return function->getIdentifier() && function->isReferenced() && function->isExternC() &&
           computesWithFloats(function) && !function->getBuiltinID() &&
           !isReserved(function->getName()) && llvm::none_of(function->redecls(), isInSystemHeader);
}

/* Old code declares what it calls inside its functions. */
void collect(const DeclContext *scope, std::string &lines) {
    for (const Decl *declaration : scope->decls()) {
        if (isInSystemHeader(declaration))
            continue;
        if (auto *function = dyn_cast<FunctionDecl>(declaration); function && isNamesake(function))
            lines += (function->getName() + "\n").str();
        if (auto *inner = dyn_cast<DeclContext>(declaration))
            collect(inner, lines);
    }
}

} // namespace

std::string listNamesakes(const ASTContext &context) {
    std::string lines;
    collect(context.getTranslationUnitDecl(), lines);
    return lines;
}

} // namespace ad
