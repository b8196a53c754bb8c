#include "ir/scev.h"

#include "ir/bridge_flow.h"

#include <numeric>

using namespace llvm;

static const SCEV *unwrap(Scev term) { return reinterpret_cast<const SCEV *>(term); }

static Scev wrap(const SCEV *expression) {
    return isa<SCEVCouldNotCompute>(expression) ? nullptr : reinterpret_cast<Scev>(expression);
}

Scev scev_of(FunctionAnalyses *flow, LLVMValueRef value) {
    ScalarEvolution &evolution = flow->evolution;
    Type *type = unwrap(value)->getType(), *wide = Type::getInt64Ty(type->getContext());
    if (!evolution.isSCEVable(type) || evolution.getTypeSizeInBits(type) > 64)
        return nullptr;
    const SCEV *expression = evolution.getSCEV(unwrap(value));
    return wrap(type->isPointerTy() ? expression : evolution.getNoopOrSignExtend(expression, wide));
}

Scev scev_of_number(FunctionAnalyses *flow, int64_t number) {
    Type *wide = Type::getInt64Ty(flow->evolution.getContext());
    return wrap(flow->evolution.getConstant(wide, number, /*isSigned=*/true));
}

Scev scev_of_iterations(FunctionAnalyses *flow, LLVMBasicBlockRef exiting) {
    ScalarEvolution &evolution = flow->evolution;
    Loop *loop = flow->loops.getLoopFor(unwrap(exiting));
    const SCEV *count = evolution.getExitCount(loop, unwrap(exiting));
    if (isa<SCEVCouldNotCompute>(count) || count->getType()->getScalarSizeInBits() > 64)
        return nullptr;
    Type *wide = Type::getInt64Ty(evolution.getContext());
    return wrap(evolution.getTripCountFromExitCount(count, wide, loop));
}

bool scev_is_number(Scev term, int64_t *number) {
    const auto *constant = dyn_cast_or_null<SCEVConstant>(unwrap(term));
    if (constant)
        *number = constant->getAPInt().getSExtValue();
    return constant != nullptr;
}

bool scev_is_moderate(FunctionAnalyses *flow, Scev term) {
    return term && flow->evolution.getSignedRange(unwrap(term)).getMinSignedBits() < 64;
}

bool scev_is_invariant(FunctionAnalyses *flow, Scev term, LLVMBasicBlockRef header) {
    return term &&
           flow->evolution.isLoopInvariant(unwrap(term), flow->loops.getLoopFor(unwrap(header)));
}

AddRec scev_add_rec(FunctionAnalyses *flow, Scev term, LLVMBasicBlockRef header) {
    if (scev_is_invariant(flow, term, header))
        return {term, scev_of_number(flow, 0)};
    const auto *recurrence = dyn_cast_or_null<SCEVAddRecExpr>(unwrap(term));
    if (!recurrence || !recurrence->isAffine() ||
        recurrence->getLoop()->getHeader() != unwrap(header))
        return {};
    return {wrap(recurrence->getStart()), wrap(recurrence->getOperand(1))};
}

static bool fit(FunctionAnalyses *flow, Scev a, Scev b) {
    return a && b &&
           flow->evolution.getTypeSizeInBits(unwrap(a)->getType()) ==
               flow->evolution.getTypeSizeInBits(unwrap(b)->getType());
}

Scev scev_plus(FunctionAnalyses *flow, Scev a, Scev b) {
    return fit(flow, a, b) ? wrap(flow->evolution.getAddExpr(unwrap(a), unwrap(b))) : nullptr;
}

Scev scev_minus(FunctionAnalyses *flow, Scev a, Scev b) {
    return fit(flow, a, b) ? wrap(flow->evolution.getMinusSCEV(unwrap(a), unwrap(b))) : nullptr;
}

Scev scev_times(FunctionAnalyses *flow, Scev a, Scev b) {
    return fit(flow, a, b) ? wrap(flow->evolution.getMulExpr(unwrap(a), unwrap(b))) : nullptr;
}

Scev scev_least(FunctionAnalyses *flow, Scev a, Scev b) {
    return fit(flow, a, b) ? wrap(flow->evolution.getSMinExpr(unwrap(a), unwrap(b))) : nullptr;
}

Scev scev_greatest(FunctionAnalyses *flow, Scev a, Scev b) {
    return fit(flow, a, b) ? wrap(flow->evolution.getSMaxExpr(unwrap(a), unwrap(b))) : nullptr;
}

Scev scev_base(FunctionAnalyses *flow, Scev address) {
    return address ? wrap(flow->evolution.getPointerBase(unwrap(address))) : nullptr;
}

/* An offset within an object does not wrap in 64 bits. Narrower arithmetic must promise that. */
int64_t scev_modulus(FunctionAnalyses *flow, Scev term, int64_t *residue) {
    const int64_t largest = 1 << 20;
    const SCEV *expression = unwrap(term);
    *residue = 0;
    if (scev_is_number(term, residue) && -largest < *residue && *residue < largest)
        return 0;
    *residue = 0;
    const auto *extension = dyn_cast<SCEVSignExtendExpr>(expression);
    const auto *terms = dyn_cast<SCEVNAryExpr>(extension ? extension->getOperand() : expression);
    if (!isa_and_present<SCEVAddExpr, SCEVMulExpr, SCEVAddRecExpr>(terms) ||
        (terms->getType()->getScalarSizeInBits() < 64 && !terms->hasNoSignedWrap()))
        return int64_t(1) << std::min(flow->evolution.getMinTrailingZeros(expression), 20U);
    int64_t modulus = scev_modulus(flow, wrap(terms->getOperand(0)), residue);
    for (const SCEV *next : drop_begin(terms->operands())) {
        int64_t rest = 0, step = scev_modulus(flow, wrap(next), &rest);
        if (isa<SCEVMulExpr>(terms)) {
            modulus = std::gcd(modulus * std::gcd(step, rest), *residue * step);
            *residue *= rest;
        } else if (isa<SCEVAddExpr>(terms)) {
            modulus = std::gcd(modulus, step);
            *residue += rest;
        } else {
            modulus = std::gcd(modulus, std::gcd(step, rest));
        }
        modulus = modulus && modulus <= largest ? modulus : std::gcd(modulus, largest);
        *residue %= modulus;
    }
    return modulus;
}

namespace {

struct SignExtender : SCEVRewriteVisitor<SignExtender> {
    using SCEVRewriteVisitor::SCEVRewriteVisitor;

    const SCEV *visitZeroExtendExpr(const SCEVZeroExtendExpr *extension) {
        return SE.getSignExtendExpr(extension->getOperand(), extension->getType());
    }
};

/* Puts sizes for the unknown values and the loop counters: each is three times the one before, or a
 * third of it. */
struct Sampler : SCEVRewriteVisitor<Sampler> {
    int64_t size;
    bool grows;
    DenseMap<const void *, int64_t> samples;

    Sampler(ScalarEvolution &evolution, bool grows)
        : SCEVRewriteVisitor(evolution), size(grows ? 100 : 900), grows(grows) {}

    const SCEV *sampleFor(const void *unknown, Type *type) {
        auto [entry, is_new] = samples.try_emplace(unknown, size);
        if (is_new)
            size = grows ? size * 3 % 1000003 : size / 3 + 1;
        return SE.getConstant(type, entry->second);
    }

    const SCEV *visitUnknown(const SCEVUnknown *unknown) {
        Type *type = unknown->getType();
        return type->isIntegerTy(32) || type->isIntegerTy(64) ? sampleFor(unknown, type) : unknown;
    }

    const SCEV *visitAddRecExpr(const SCEVAddRecExpr *recurrence) {
        const SCEV *step = visit(recurrence->getStepRecurrence(SE));
        if (step->getType()->getScalarSizeInBits() < 32)
            return recurrence;
        return SE.getAddExpr(
            visit(recurrence->getStart()),
            SE.getMulExpr(step, sampleFor(recurrence->getLoop(), step->getType())));
    }
};

} // namespace

bool scev_seems_negative(FunctionAnalyses *flow, Scev term) {
    return term && all_of(std::array{false, true}, [&](bool grows) {
               int64_t sample = 0;
               return scev_is_number(wrap(Sampler(flow->evolution, grows).visit(unwrap(term))),
                                     &sample) &&
                      sample < 0;
           });
}

bool scev_is_about(FunctionAnalyses *flow, Scev a, Scev b, double least, double most) {
    return a && b && all_of(std::array{false, true}, [&](bool grows) {
               Sampler sampler(flow->evolution, grows);
               int64_t above = 0, below = 0;
               if (!scev_is_number(wrap(sampler.visit(unwrap(a))), &above) ||
                   !scev_is_number(wrap(sampler.visit(unwrap(b))), &below))
                   return false;
               double ratio = std::abs(double(above) / double(below));
               return least <= ratio && ratio <= most;
           });
}

bool scev_can_be_built(FunctionAnalyses *flow, Scev term, LLVMBasicBlockRef header) {
    return term && flow->canExpandBefore(flow->loops.getLoopFor(unwrap(header)), unwrap(term));
}

Scev scev_as_signed(FunctionAnalyses *flow, Scev term) {
    return term ? wrap(SignExtender(flow->evolution).visit(unwrap(term))) : nullptr;
}

Scev scev_as_integer(FunctionAnalyses *flow, Scev address) {
    Type *wide = Type::getInt64Ty(flow->evolution.getContext());
    return address ? wrap(flow->evolution.getPtrToIntExpr(unwrap(address), wide)) : nullptr;
}

LLVMValueRef scev_build(FunctionAnalyses *flow, Scev term, LLVMBasicBlockRef header) {
    return term ? flow->expandBefore(flow->loops.getLoopFor(unwrap(header)), unwrap(term))
                : nullptr;
}
