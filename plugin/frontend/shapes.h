/* Spells C's types as the shapes of docs/ir-form.md. */
#ifndef AD_PLUGIN_FRONTEND_SHAPES_H
#define AD_PLUGIN_FRONTEND_SHAPES_H

#include "plugin/frontend/types.h"

namespace ad {

/* The shapes of one request. */
class Shapes {
public:
    explicit Shapes(const ASTContext &context) : context(context) {}

    /* The `:K` that names an element's shape. Empty if the type tells nothing. */
    std::string suffix(QualType element);

    /* All the shapes that were numbered, and those that their pointers lead to. */
    std::string text();

private:
    std::string number(QualType element);
    std::string describe(QualType type);
    std::string describeArray(uint64_t count, QualType element);
    std::string describeRecord(const RecordDecl *record, uint64_t size);

    const ASTContext &context;
    SmallVector<QualType> numbered;
};

} // namespace ad

#endif
