/* The options, which stand before the groups. */
#include "plugin/frontend/reader.h"

namespace ad {
namespace {

constexpr unsigned maxWidth = 1024;

} // namespace

/* Looks ahead, since an earlier ad_seed takes as many values as the width says. */
bool Reader::findWidth() {
    auto marker = llvm::find_if(rest, [](Expr *e) { return markerOf(e) == Marker::Width; });
    if (marker == rest.end())
        return true;
    if (marker + 1 == rest.end() || markerOf(marker[1]))
        return error(*marker, "this argument must be followed by the number of directions");
    Expr::EvalResult width;
    if (marker[1]->isValueDependent() || !marker[1]->EvaluateAsInt(width, context))
        return error(marker[1], "the width must be an integer constant");
    const llvm::APSInt &value = width.Val.getInt();
    if (value < 1 || value > maxWidth)
        return error(marker[1],
                     "the width must be from 1 to %0; make several calls for more "
                     "directions",
                     maxWidth);
    entry.width = value.getZExtValue();
    entry.hasWidth = true;
    return true;
}

bool Reader::readOptions() {
    SmallVector<Marker> seen;
    for (std::optional<Marker> next;
         (next = nextMarker()) && (nextOption() || isAtReachedArray());) {
        Marker option = *next;
        Expr *at = take();
        if (option != Marker::Wrt && llvm::is_contained(seen, option))
            return error(at, "'%0' is given twice; remove one", nameOf(option));
        seen.push_back(option);
        if (const char *home = homeIfMisplaced(option))
            return error(at, "'%0' is not an option of %1; it belongs in %2", nameOf(option),
                         call->getDirectCallee(), home);
        if (!readOption(option, at))
            return false;
    }
    return true;
}

const char *Reader::homeIfMisplaced(Marker option) const {
    auto unless = [&](std::initializer_list<Mode> modes, const char *home) {
        return llvm::is_contained(modes, entry.mode) ? nullptr : home;
    };
    if (entry.mode == Mode::Solve)
        return option == Marker::InOut ? nullptr : "the entry call of the derivative";
    switch (option) {
    case Marker::Primal:
        return unless({Mode::Reverse, Mode::Forward, Mode::Augment, Mode::Jacobian},
                      entry.fillsArray() ? "'__ad_autodiff', as this call returns the value"
                                         : "'__ad_augment'");
    case Marker::Seed:
        return unless({Mode::Reverse, Mode::Adjoint}, "'__ad_autodiff' or '__ad_reverse'");
    case Marker::Tangent:
        return unless({Mode::Forward}, "'__ad_fwddiff'");
    case Marker::Unchanged:
        return unless({Mode::Augment, Mode::Adjoint}, "'__ad_augment' and '__ad_reverse'");
    case Marker::Budget:
        return unless({Mode::Reverse, Mode::Augment, Mode::Adjoint, Mode::Gradient},
                      "'__ad_autodiff', '__ad_augment' or '__ad_gradient'");
    case Marker::Keep:
        return unless({Mode::Adjoint}, "'__ad_reverse'");
    case Marker::Width:
        return entry.mode == Mode::Gradient || entry.mode == Mode::HessianVector
                   ? "a call with several directions"
                   : nullptr;
    case Marker::RuntimeActivity:
        return entry.fillsArray() ? "a call that is given shadows" : nullptr;
    case Marker::Wrt:
        return entry.fillsArray() ? "a call that is given shadows; write 'ad_input, x, n' here"
                                  : nullptr;
    case Marker::Into:
        return entry.fillsArray() ? nullptr : "'__ad_jacobian' or '__ad_gradient'";
    case Marker::Batch:
    case Marker::Forward:
    case Marker::Backward:
    case Marker::Strides:
        return unless({Mode::Jacobian}, "'__ad_jacobian'");
    case Marker::Along:
        return unless({Mode::HessianVector}, "'__ad_hessian_vector'");
    case Marker::Gradient:
        return unless({Mode::Hessian, Mode::HessianVector},
                      "'__ad_hessian' or '__ad_hessian_vector'");
    default:
        return nullptr;
    }
}

bool Reader::readOption(Marker option, const Expr *at) {
    switch (option) {
    case Marker::Primal:
        if (entry.resultType()->isVoidType())
            return error(at, "the function has no result for 'ad_primal'; remove the option");
        return readResultPointer(entry.primal, option, at);
    case Marker::Tangent:
        if (!holdsFloats(entry.resultType()))
            return error(at, "a result of type %0 has no tangent; remove 'ad_tangent'",
                         entry.resultType());
        return readResultPointer(entry.tangent, option, at);
    case Marker::Seed:
        return readSeeds(at);
    case Marker::Budget:
        return readInteger(entry.budget, at, "a number of bytes");
    case Marker::Wrt:
    case Marker::Input:
    case Marker::Output:
    case Marker::InOut:
        return readReached(option, at);
    case Marker::Width:
        take();
        return true;
    case Marker::Into:
        return readMatrix(at);
    case Marker::Along:
        return readNumbers(entry.along, option, at);
    case Marker::Gradient:
        return readNumbers(entry.gradient, option, at);
    case Marker::Batch:
        return readCount(entry.batch, at, "the number of samples");
    case Marker::Strides:
        entry.strides.resize(3);
        return llvm::all_of(entry.strides, [&](Expr *&stride) {
            return readInteger(stride, at, "three strides, in elements");
        });
    case Marker::Forward:
    case Marker::Backward:
        (option == Marker::Forward ? entry.forward : entry.backward) = true;
        return !(entry.forward && entry.backward) ||
               error(at, "'ad_forward' and 'ad_backward' exclude each other; remove one");
    default:
        entry.runtimeActivity |= option == Marker::RuntimeActivity;
        entry.unchanged |= option == Marker::Unchanged;
        entry.keep |= option == Marker::Keep;
        return true;
    }
}

bool Reader::readResultPointer(Expr *&pointer, Marker option, const Expr *at) {
    if (!readOperand(pointer, at, "a pointer to the function's result type"))
        return false;
    if (isNull(pointer))
        return error(pointer, "'%0' cannot store through a null pointer; remove the option",
                     nameOf(option));
    if (!pointsTo(pointer, entry.resultType()) || pointsToConst(pointer))
        return error(pointer, "'%0' needs a pointer to the function's result type, %1, not %2",
                     nameOf(option), context.getPointerType(entry.resultType()),
                     pointer->getType());
    return true;
}

bool Reader::readSeeds(const Expr *at) {
    if (!entry.resultType()->isRealFloatingType())
        return error(at,
                     "'ad_seed' needs a real floating result, not %0; seed an output "
                     "through its shadow",
                     entry.resultType());
    entry.seeds.resize(entry.width);
    for (Expr *&seed : entry.seeds) {
        if (!hasOperand() || !rest[0]->getType()->isRealType())
            return error(at, "'ad_seed' must be followed by %0 number%s0", entry.width);
        if (!convert(seed = take(), entry.resultType()))
            return false;
    }
    return true;
}

} // namespace ad
