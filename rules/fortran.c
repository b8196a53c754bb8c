/* What of flang's runtime has no derivative. plugin/fortran/models.c has the rest. */
#include "rules/fortran.h"

#include "rules/known.h"

const KnownFunctions known_fortran[] = {
    {"_FortranAio*", "-"},
    {"_FortranAioBegin*", "-", RESULT_FOREIGN},
    {"_FortranAioBeginInternalFormattedOutput _FortranAioBeginInternalListOutput", "w-",
     RESULT_FOREIGN, .traits = TRAIT_WRITES_TEXT},
    {"_FortranAioGetIoMsg _FortranAioInputAscii _FortranAioInputCharacter", "-w-",
     .traits = TRAIT_WRITES_TEXT},
    {"_FortranAioInquireCharacter", "--w-", .traits = TRAIT_WRITES_TEXT},
    {"_FortranAioGetNewUnit _FortranAioInputInteger _FortranAioInputLogical", "-w-"},
    {"_FortranAioInquireInteger64 _FortranAioInquireLogical", "--w-"},
    /* What these write through a descriptor is out of sight, so they are unseen code. */
    {"_FortranADateAndTime _FortranAEtime _FortranAExecuteCommandLine _FortranAGetCommand* "
     "_FortranAGetCwd "
     "_FortranAGetEnvVariable _FortranAHostnm _FortranARandomSeed _FortranARandomSeedGet "
     "_FortranARandomSeedSize "
     "_FortranAioInputDerivedType _FortranAioInputDescriptor _FortranAioInputNamelist",
     "?", .traits = TRAIT_KEEPS_NOTHING},
    {"_FortranARandomInit _FortranARandomSeedDefaultPut _FortranARandomSeedPut", "-"},

    {"_FortranAAll _FortranAAny _FortranACharacterCompareScalar* _FortranAClassIs _FortranACount "
     "_FortranADotProductInteger* _FortranADotProductLogical _FortranAExponent* "
     "_FortranAExtendsTypeOf _FortranAIAll* _FortranAIAny* _FortranAIParity* _FortranAIrand "
     "_FortranAArgumentCount _FortranAGetPID _FortranAIndex1 _FortranAIsAssumedSize "
     "_FortranAIsContiguousUpTo _FortranAIsFinite* _FortranAIsNaN* _FortranALenTrim1 "
     "_FortranAMaxvalInteger* _FortranAMinvalInteger* _FortranAModuloInteger* _FortranAParity "
     "_FortranAPointerIsAssociated* _FortranAProductInteger* _FortranAScan1 _FortranASelected* "
     "_FortranASumInteger* _FortranASystemClock* _FortranAVerify1 _FortranAtime fnum_ iargc_",
     "-", RESULT_INTEGER},
    {"_FortranACpuTime _FortranADsecnds _FortranARand _FortranASecnds _FortranASpacing*", "-",
     RESULT_FLOAT},
    {"_FortranAAbort _FortranAExit _FortranAFlush _FortranAPauseStatement* "
     "_FortranAReportFatalUserError _FortranASleep _FortranAStopStatement* flush_ srand_ "
     "_FortranAfe* _FortranAMapException _FortranASupportHalting",
     "-"},
    {"_FortranALbound _FortranAShape _FortranAUbound", "w-"},
    {"_FortranAAdjustl _FortranAAdjustr _FortranAAllDim _FortranAAnyDim _FortranACountDim "
     "_FortranAIAllDim _FortranAIAnyDim _FortranAIParityDim _FortranAMaxvalCharacter "
     "_FortranAMinvalCharacter _FortranAParityDim "
     "_FortranAFindloc* _FortranAMatmulInteger4Integer4 _FortranAMatmulInteger8Integer8 "
     "_FortranAMatmulLogical* _FortranAMaxloc* _FortranAMaxvalDim _FortranAMinloc* "
     "_FortranAMinvalDim _FortranAProductDim _FortranARepeat _FortranASumDim _FortranATrim",
     "w-", .traits = TRAIT_MAKES_ARRAY},
    {0},
};

Transfer transfer_of(Value call) {
    bool is_input = calls_function(call, "__ad_once_fortran_fill _FortranAioInputAscii");
    bool is_text = calls_function(call, "_FortranAioInputAscii _FortranAioOutputAscii");
    if (!is_input && !is_text &&
        !calls_function(call, "_FortranAioOutputComplex* _FortranAioOutputDe* "
                              "_FortranAioOutputNamelist _FortranAioOutputReal*"))
        return (Transfer){0};
    Value statement = operand(call, 0);
    if (!calls_function(statement, "_FortranAioBegin*"))
        return (Transfer){0};
    /* A format takes three operands. */
    Value unit =
        operand(statement, calls_function(statement, "_FortranAioBeginExternalFormatted*") ? 3 : 0);
    return (Transfer){statement, is_integer(LLVMTypeOf(unit)) ? unit : NULL, is_input, is_text};
}
