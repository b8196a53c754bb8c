/* XLA's handler of a plan, whose address is the call's one attribute. It is compiled against the header of the
 * JAX that is installed.
 * NO-TIDY */
#include "plan.h"

#include <xla/ffi/api/c_api.h>

XLA_FFI_Error *libad_handler(XLA_FFI_CallFrame *frame) {
    if (frame->extension_start && frame->extension_start->type == XLA_FFI_Extension_Metadata) {
        XLA_FFI_Metadata *metadata =
            ((XLA_FFI_Metadata_Extension *)frame->extension_start)->metadata;
        metadata->api_version = (struct XLA_FFI_Api_Version){XLA_FFI_Api_Version_STRUCT_SIZE, NULL,
                                                             XLA_FFI_API_MAJOR, XLA_FFI_API_MINOR};
        metadata->traits = 0;
        return NULL;
    }
    const Plan *plan = *(const Plan **)((XLA_FFI_Scalar *)frame->attrs.attrs[0])->value;
    char *operands[plan->operands + 1];
    for (int64_t i = 0; i < plan->operands; i++) {
        void *buffer = i < plan->inputs ? frame->args.args[i] : frame->rets.rets[i - plan->inputs];
        operands[i] = ((XLA_FFI_Buffer *)buffer)->data;
    }
    struct XLA_FFI_Error_Create_Args error = {XLA_FFI_Error_Create_Args_STRUCT_SIZE, NULL,
                                              plan->run(plan, operands),
                                              XLA_FFI_Error_Code_ABORTED};
    return error.message ? frame->api->XLA_FFI_Error_Create(&error) : NULL;
}
