/* Reads the arguments of an entry call from left to right, and checks them against fn's type.
 * Each `read` and `check` returns false once it has reported an error. */
#ifndef AD_PLUGIN_FRONTEND_READER_H
#define AD_PLUGIN_FRONTEND_READER_H

#include "plugin/frontend/entry.h"
#include "plugin/frontend/types.h"

namespace ad {

inline bool marksInput(Marker marker) { return marker == Marker::Input || marker == Marker::InOut; }
inline bool marksOutput(Marker marker) {
    return marker == Marker::Output || marker == Marker::InOut;
}
inline bool marksArray(Marker marker) { return marksInput(marker) || marksOutput(marker); }

/* What an argument is a copy of, if a constructor has made it from a variable; else null. */
Expr *copiedObject(Expr *argument);

class Reader {
public:
    Reader(Sema &sema, CallExpr *call, Mode mode);
    std::optional<EntryCall> read();

private:
    Sema &sema;
    ASTContext &context;
    CallExpr *call;
    EntryCall entry;
    SmallVector<Expr *> arguments;
    ArrayRef<Expr *> rest; /* those that are not read yet */

    template <unsigned N, typename... Arguments>
    bool error(const Expr *at, const char (&format)[N], const Arguments &...arguments) {
        return reportError(context, at, format, arguments...);
    }

    bool isForward() const { return entry.mode == Mode::Forward; }

    /* reader.cpp */
    bool isNull(const Expr *pointer);
    bool isSameLayout(QualType a, QualType b);
    bool pointsTo(const Expr *pointer, QualType element);
    bool pointsToConst(const Expr *pointer);
    std::optional<Marker> nextMarker();
    std::optional<Marker> nextOption();
    bool hasOperand();
    Expr *take();
    bool readOperand(Expr *&operand, const Expr *after, StringRef what);
    bool convert(Expr *&value, QualType type);
    bool readInteger(Expr *&value, const Expr *marker, StringRef what);

    /* read_function.cpp */
    bool checkSupported();
    bool readFunction();
    bool readCallOperator(Expr *fn, QualType object);
    bool checkCallable(const Expr *fn, const FunctionDecl *function);
    bool checkComplete(const Expr *fn, QualType type);
    bool checkResult(const Expr *fn);
    bool readTape();

    /* read_options.cpp */
    bool findWidth();
    bool readOptions();
    const char *homeIfMisplaced(Marker option) const;
    bool readOption(Marker option, const Expr *at);
    bool readResultPointer(Expr *&pointer, Marker option, const Expr *at);
    bool readSeeds(const Expr *at);

    /* read_groups.cpp */
    bool readGroups();
    unsigned position() const;
    bool readGroup();
    bool readReference(Group &group);
    Expr *addressIfCopied(Expr *argument, const Group &group);
    std::optional<Marker> impliedMarker(QualType type) const;
    bool checkMarker(const Group &group, const Expr *at);
    bool checkMarkerFitsCall(Marker marker, const Expr *at);
    bool isReturnedByEnzyme(QualType type) const;
    bool checkOut(const Group &group, const Expr *at);
    bool readShadows(Group &group);
    bool convertToBase(Expr *&shadow, const Group &group);
    bool takesTangents(const Group &group) const;
    bool checkScratch(const Group &group);
    bool checkShadow(const Group &group, const Expr *shadow);
    bool mayWriteThrough(const Expr *shadow, const Group &group);
    bool matchesPrimal(const Expr *shadow, const Expr *primal);
    bool mayBeOutput(const Group &group);
    bool checkDerivativeHasOutlet();

    /* read_arrays.cpp */
    bool isAtReachedArray();
    bool readReached(Marker marker, const Expr *at);
    bool readWrtShadows(Group &group);
    bool checkVariable(const Expr *numbers, Marker marker);
    bool readCount(Expr *&count, const Expr *after, StringRef what);
    QualType numberType(const Expr *array);
    bool checkNumbers(const Expr *array, Marker marker);
    bool checkWritable(const Expr *array, Marker marker);
    bool readMatrix(const Expr *at);
    bool readNumbers(Expr *&array, Marker option, const Expr *at);
    const Group *findGroup(bool (*marks)(Marker)) const;
    bool checkArray(const Group &group);
    bool checkLikeInput(const Expr *array, Marker option);
    bool checkArrays();

    /* read_solve.cpp */
    bool readResidual();
    bool checkSolve();

    /* check_sizes.cpp */
    bool checkSizes();
    bool checkShadowSize(const Expr *primal, const Expr *shadow);
    bool checkRoom(const Expr *pointer, Marker marker, std::optional<uint64_t> bytes);
    bool checkCount(const Expr *pointer, Marker marker, ArrayRef<const Expr *> factors);
};

} // namespace ad

#endif
