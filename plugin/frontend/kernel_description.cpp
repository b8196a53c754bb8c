/* Takes a kernel's arguments apart into scalars, as its description in docs/ir-form.md lists them. */
#include "plugin/frontend/kernel_uses.h"
#include "plugin/frontend/kernels.h"
#include "plugin/frontend/shapes.h"
#include "plugin/frontend/syntax.h"

#include <clang/AST/RecordLayout.h>

namespace ad {
namespace {

FunctionDecl *defineHolder(ASTContext &context, FunctionDecl *kernel, StringRef words,
                           StringRef shapes, ArrayRef<VarDecl *> variables) {
    static unsigned serial;
    Syntax make{context, kernel ? kernel->getLocation() : SourceLocation()};
    SmallVector<Expr *> arguments = {kernel ? make.untyped(kernel) : make.zero(context.VoidPtrTy),
                                     make.string(words), make.string(shapes)};
    for (VarDecl *variable : variables)
        arguments.push_back(make.address(make.object(variable)));
    QualType text = context.getPointerType(context.CharTy);
    FunctionDecl *callee = make.function("__ad_describe_kernel", SC_Extern, context.VoidTy,
                                         {context.VoidPtrTy, text, text}, true);
    FunctionDecl *holder = make.function("__ad_description_" + std::to_string(serial++), SC_Static,
                                         context.VoidTy, {}, false);
    holder->addAttr(UsedAttr::CreateImplicit(context));
    make.define(holder, make.call(make.addressOf(callee), arguments, context.VoidTy));
    return holder;
}

class Describer {
public:
    Describer(ASTContext &context, FunctionDecl *kernel)
        : context(context), kernel(kernel), shapes(context) {}

    FunctionDecl *describe(Modes modes, unsigned threads) {
        bool prints = false;
        for (Decl *used : reachedFrom(kernel, [](const Decl *) { return false; })) {
            uses.add(used);
            prints |= identifierOf(used).starts_with("printf");
            if (auto *variable = dyn_cast<VarDecl>(used); variable && isStateOfDevice(variable))
                variables.push_back(variable);
        }
        for (const ParmVarDecl *next : kernel->parameters())
            addParameter(next);
        for (VarDecl *variable : variables)
            checkVariable(variable);
        if (leafCount > MOST_LEAVES)
            refuse(kernel, "its arguments hold more than 256 numbers; pass them in device memory");
        if (context.getLangOpts().GPURelocatableDeviceCode)
            refuse(kernel, "it is compiled as relocatable device code; leave out -fgpu-rdc");
        if (isRefused)
            return nullptr;
        modes = writesFloats ? modes : 0;
        std::string text = (kernel->getIdentifier() ? kernel->getName().str() : "kernel") + " -" +
                           (modes & Tangent ? "t" : "") + (modes & Adjoint ? "a" : "") +
                           (prints ? "p" : "") + std::to_string(threads) + leaves;
        return defineHolder(context, kernel, text, shapes.text(), variables);
    }

private:
    static bool isStateOfDevice(const VarDecl *variable) {
        return (variable->hasAttr<CUDADeviceAttr>() || variable->hasAttr<CUDAConstantAttr>()) &&
               !variable->hasAttr<CUDASharedAttr>() && variable->isFileVarDecl() &&
               !variable->getType().isConstant(variable->getASTContext());
    }

    /* Reports the first obstacle only. */
    void refuse(const NamedDecl *at, const char *why) {
        if (!std::exchange(isRefused, true))
            reportError(context, at->getLocation(), "a launch of %0 cannot be differentiated: %1",
                        kernel, why);
    }

    void checkVariable(VarDecl *variable) {
        if (holdsDataPointers(variable->getType()))
            refuse(variable, "it uses this variable, which holds a pointer; pass the pointer as an "
                             "argument");
        if (holdsFloats(variable->getType()) && variable->hasAttr<CUDADeviceAttr>() &&
            !variable->hasAttr<CUDAConstantAttr>() && uses.kindOf(variable) != LEAF_READ)
            refuse(variable, "it may write this variable, which has no shadow; pass a pointer to "
                             "device memory instead");
        context.CUDADeviceVarODRUsedByHost.insert(variable);
    }

    void addLeaf(LeafKind kind, uint64_t offset, uint64_t bytes, const Twine &suffixes = "") {
        leaves += (" " + Twine(char(kind)) + "," + Twine(parameter->getFunctionScopeIndex()) + "," +
                   Twine(offset) + "," + Twine(bytes) + "," + suffixes)
                      .str();
        leafCount++;
        for (uint64_t at = offset; at < offset + bytes; at++)
            isCovered[at] = true;
    }

    void addPointer(QualType type, uint64_t offset) {
        QualType element = elementOf(context, type);
        if (holdsDataPointers(element))
            refuse(parameter, "this argument leads to pointers in device memory; pass each as an "
                              "argument, or in a struct by value");
        LeafKind kind = element.isConstQualified()              ? LEAF_READ
                        : parameter->getType()->isPointerType() ? uses.kindOf(parameter)
                                                                : LEAF_UPDATED;
        bool hasFloats = isOpaque(element) || holdsFloats(element);
        writesFloats |= hasFloats && kind != LEAF_READ;
        std::string word = !hasFloats          ? ":int"
                           : isNumber(element) ? ":" + floatWord(context, element)
                                               : "";
        addLeaf(kind, offset, sizeOf(type), word + "," + shapes.suffix(element));
    }

    bool isNumber(QualType type) const {
        return context.hasSameUnqualifiedType(type, context.FloatTy) ||
               context.hasSameUnqualifiedType(type, context.DoubleTy);
    }

    uint64_t sizeOf(QualType type) const { return context.getTypeSizeInChars(type).getQuantity(); }

    void addMembers(const CXXRecordDecl *record, uint64_t offset) {
        const ASTRecordLayout &layout = context.getASTRecordLayout(record);
        for (const CXXBaseSpecifier &base : record->bases())
            addScalars(
                base.getType(),
                offset +
                    layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity());
        for (const FieldDecl *field : record->fields())
            addScalars(field->getType(), offset + context.getFieldOffset(field) / 8);
    }

    /* Adds the numbers and the pointers. */
    void addScalars(QualType type, uint64_t offset) {
        if (!holdsFloats(type) && !holdsDataPointers(type))
            return;
        const CXXRecordDecl *record = type->getAsCXXRecordDecl();
        if (isNumber(type))
            addLeaf(sizeOf(type) == sizeof(float) ? LEAF_FLOAT : LEAF_DOUBLE, offset, sizeOf(type));
        else if (isDataPointer(type))
            addPointer(type, offset);
        else if (const ConstantArrayType *array = context.getAsConstantArrayType(type))
            for (uint64_t i = 0; i < array->getZExtSize(); i++)
                addScalars(array->getElementType(), offset + i * sizeOf(array->getElementType()));
        else if (record && !record->isUnion() && !record->getNumVBases())
            addMembers(record, offset);
        else
            refuse(parameter, "this argument holds a union, a reference, or a number that is "
                              "neither float nor double; pass those numbers and pointers as such");
    }

    /* All other bytes travel as integers. */
    void addParameter(const ParmVarDecl *next) {
        parameter = next;
        isCovered.assign(sizeOf(parameter->getType()), false);
        addScalars(parameter->getType(), 0);
        if (!parameter->getType()->isRecordType() && isCovered.size() > sizeof(uint64_t))
            refuse(parameter, "this argument is wider than 64 bits; pass it in a struct");
        for (uint64_t offset = 0; offset < isCovered.size(); offset++) {
            uint64_t bytes = parameter->getType()->isRecordType() ? 4 : isCovered.size();
            while (bytes && (offset % bytes || offset + bytes > isCovered.size() ||
                             llvm::is_contained(ArrayRef(isCovered).slice(offset, bytes), true)))
                bytes /= 2;
            if (bytes)
                addLeaf(LEAF_INTEGER, offset, bytes);
        }
    }

    ASTContext &context;
    FunctionDecl *kernel;
    Shapes shapes;
    Uses uses;
    SmallVector<VarDecl *> variables;
    std::string leaves;
    unsigned leafCount = 0;
    bool writesFloats = false, isRefused = false;
    const ParmVarDecl *parameter = nullptr;
    SmallVector<bool> isCovered; /* by byte of that parameter */
};

} // namespace

FunctionDecl *describeKernel(ASTContext &context, FunctionDecl *kernel, Modes modes,
                             unsigned threads) {
    return Describer(context, kernel).describe(modes, threads);
}

FunctionDecl *describeCopyKernel(ASTContext &context) {
    return defineHolder(context, nullptr, "", "", {});
}

} // namespace ad
