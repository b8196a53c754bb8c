/* What of flang's runtime has no derivative. plugin/fortran/models.c has the rest. */
#include "rules/known.h"

const KnownFunctions known_fortran[] = {
    {"_FortranAio*", "-"},
    {"_FortranAioBegin*", "-", RESULT_FOREIGN},
    {"_FortranAioBeginInternalFormattedOutput _FortranAioBeginInternalListOutput", "w-",
     RESULT_FOREIGN, .traits = TRAIT_WRITES_TEXT},
    {"_FortranAioGetIoMsg _FortranAioInputAscii _FortranAioInputCharacter", "-w-",
     .traits = TRAIT_WRITES_TEXT},
    {"_FortranAioInquireCharacter", "--w-", .traits = TRAIT_WRITES_TEXT},
    {"_FortranAioGetNewUnit _FortranAioInputComplex32 _FortranAioInputComplex64 "
     "_FortranAioInputInteger _FortranAioInputLogical _FortranAioInputReal32 "
     "_FortranAioInputReal64",
     "-w-"},
    {"_FortranAioInquireInteger64 _FortranAioInquireLogical", "--w-"},
    /* What a namelist or a derived type's own procedure reads is out of sight, so these are unseen code. */
    {"_FortranAioInputDerivedType _FortranAioInputDescriptor _FortranAioInputNamelist", "?",
     .traits = TRAIT_KEEPS_NOTHING},

    {"_FortranAAll _FortranAAny _FortranACharacterCompareScalar* _FortranAClassIs _FortranACount "
     "_FortranADotProductInteger* _FortranADotProductLogical _FortranAExponent* "
     "_FortranAExtendsTypeOf _FortranAIAll* _FortranAIAny* _FortranAIndex1 _FortranAIsAssumedSize "
     "_FortranAIsContiguousUpTo _FortranAIsFinite* _FortranAIsNaN* _FortranALenTrim1 "
     "_FortranAMaxvalInteger* _FortranAMinvalInteger* _FortranAModuloInteger* _FortranAParity "
     "_FortranAPointerIsAssociated* _FortranAProductInteger* _FortranAScan1 _FortranASelected* "
     "_FortranASumInteger* _FortranASystemClock* _FortranAVerify1",
     "-", RESULT_INTEGER},
    {"_FortranACpuTime _FortranASpacing*", "-", RESULT_FLOAT},
    {"_FortranAAbort _FortranAExit _FortranAFlush _FortranAPauseStatement* "
     "_FortranAReportFatalUserError _FortranAStopStatement*",
     "-"},
    {"_FortranALbound _FortranAShape _FortranAUbound", "w-"},
    {"_FortranAAdjustl _FortranAAdjustr _FortranAAllDim _FortranAAnyDim _FortranACountDim "
     "_FortranAFindloc* _FortranAMatmulInteger4Integer4 _FortranAMatmulInteger8Integer8 "
     "_FortranAMatmulLogical* _FortranAMaxloc* _FortranAMaxvalDim _FortranAMinloc* "
     "_FortranAMinvalDim _FortranAProductDim _FortranARepeat _FortranASumDim _FortranATrim",
     "w-", .traits = TRAIT_MAKES_ARRAY},
    {0},
};
