/* The kernel, and a model for each routine. A call with a rule cannot take structs, so these macros
 * spread a Call into arguments, and gather it again. */

/* Rules take the arguments of their call, whether they need them or not. */
#pragma clang diagnostic ignored "-Wunused-parameter"

#define SETTINGS                                                                                   \
    cudnnHandle_t handle, Routine routine, int mode, int algorithm, void *how,                     \
        cudnnTensorDescriptor_t x, cudnnTensorDescriptor_t y, cudnnTensorDescriptor_t each,        \
        cudnnFilterDescriptor_t filter, void *workspace, size_t workspace_bytes
#define ALONE(name) , void *at_##name
#define WITH_SHADOW(name) , void *at_##name, void *d_##name
#define WITH_STATE(name) , void *at_##name, ad_state is_##name
#define PLAIN SETTINGS, double momentum, double epsilon EACH_OPERAND(ALONE)
#define PAIRS                                                                                      \
    SETTINGS, double momentum, double *dmomentum, double epsilon,                                  \
        double *depsilon EACH_OPERAND(WITH_SHADOW)
#define STATES                                                                                     \
    SETTINGS, double momentum, ad_state is_momentum, double epsilon,                               \
        ad_state is_epsilon EACH_OPERAND(WITH_STATE)

#define PRIMAL(name) at_##name,
#define SHADOW(name) at_##name ? d_##name : NULL,
#define STATE(name) is_##name,
#define GATHER(PICK)                                                                               \
    &(Call){handle, routine, mode,      algorithm,       how,      x,       y,                     \
            each,   filter,  workspace, workspace_bytes, momentum, epsilon, {EACH_OPERAND(PICK)}}

enum { FIRST_OPERAND = 13 };

static void refuse_active_settings(bool are_active) {
    __ad_fail_if(are_active, "libad: error: the epsilon or the average factor of cuDNN's batch "
                             "normalisation is active\n  way out: wrap it in __ad_stop");
}

static cudnnStatus_t kernel(PLAIN) {
    cudaStream_t stream = NULL;
    if (handle && !cudnnGetStream(handle, &stream))
        __ad_cuda_forward_on(stream);
    return run(GATHER(PRIMAL));
}

static void before(PAIRS) {
    refuse_active_settings(dmomentum || depsilon);
    push(GATHER(PRIMAL), GATHER(SHADOW));
}

static void after(PAIRS, cudnnStatus_t status) { check_foreseen(GATHER(PRIMAL), status); }

static cudnnStatus_t augment(ad_tape *tape, Saved **saved, STATES) {
    refuse_active_settings((is_momentum | is_epsilon) & AD_ACTIVE);
    *saved = ad_allocate(tape, sizeof **saved);
    return run_and_save(tape, *saved, GATHER(PRIMAL), (ad_state[]){EACH_OPERAND(STATE)});
}

#define ADJOINT(name) d_##name,
static void reverse(const Saved *saved, PAIRS) { pull(saved, (void *[]){EACH_OPERAND(ADJOINT)}); }

static size_t extent(int index, PLAIN) { return bytes_at(GATHER(PRIMAL), index - FIRST_OPERAND); }

#define READS(name) " reads:real"
#define WRITES(name) " writes:real"
AD_LIBRARY_RULE(kernel,
                "value value value value value value value value value value value value "
                "value" EACH_INPUT(READS) EACH_OUTPUT(WRITES),
                before, after, augment, reverse, extent);

/* The models pass no struct either, so that the analyses see each pointer on its own. */
#define Descriptor cudnnTensorDescriptor_t
#define BLENDED (void *)alpha, (void *)beta, (void *)x
#define WITHOUT_MOMENTS(w) 0, 0, BLENDED, (void *)(w), NULL, NULL, NULL, y, NULL, NULL, NULL, NULL
#define LAYER(routine, mode, algorithm, how)                                                       \
    kernel(handle, routine, mode, algorithm, how, of_x, of_y, NULL, NULL, NULL, 0,                 \
           WITHOUT_MOMENTS(NULL))
#define X_TO_Y                                                                                     \
    const void *alpha, Descriptor of_x, const void *x, const void *beta, Descriptor of_y, void *y
#define NORMALISATION                                                                              \
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta,          \
        Descriptor of_x, const void *x, Descriptor of_y, void *y, Descriptor each,                 \
        const void *gain, const void *bias

static cudnnStatus_t model_add(cudnnHandle_t handle, X_TO_Y) { return LAYER(ADD, 0, 0, NULL); }

static cudnnStatus_t model_pool(cudnnHandle_t handle, cudnnPoolingDescriptor_t how, X_TO_Y) {
    return LAYER(POOL, 0, 0, how);
}

static cudnnStatus_t model_activate(cudnnHandle_t handle, cudnnActivationDescriptor_t how, X_TO_Y) {
    return LAYER(ACTIVATE, 0, 0, how);
}

static cudnnStatus_t model_softmax(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algorithm,
                                   cudnnSoftmaxMode_t mode, X_TO_Y) {
    return LAYER(SOFTMAX, mode, algorithm, NULL);
}

static cudnnStatus_t model_convolve(cudnnHandle_t handle, const void *alpha, Descriptor of_x,
                                    const void *x, cudnnFilterDescriptor_t filter, const void *w,
                                    cudnnConvolutionDescriptor_t how,
                                    cudnnConvolutionFwdAlgo_t algorithm, void *workspace,
                                    size_t bytes, const void *beta, Descriptor of_y, void *y) {
    return kernel(handle, CONVOLVE, 0, algorithm, how, of_x, of_y, NULL, filter, workspace, bytes,
                  WITHOUT_MOMENTS(w));
}

static cudnnStatus_t model_infer(NORMALISATION, const void *mean, const void *variance,
                                 double epsilon) {
    return kernel(handle, INFER, mode, 0, NULL, of_x, of_y, each, NULL, NULL, 0, 0, epsilon,
                  BLENDED, (void *)gain, (void *)bias, (void *)mean, (void *)variance, y, NULL,
                  NULL, NULL, NULL);
}

static cudnnStatus_t model_train(NORMALISATION, double momentum, void *running_mean,
                                 void *running_variance, double epsilon, void *mean,
                                 void *inverse) {
    return kernel(handle, TRAIN, mode, 0, NULL, of_x, of_y, each, NULL, NULL, 0, momentum, epsilon,
                  BLENDED, (void *)gain, (void *)bias, NULL, NULL, y, running_mean,
                  running_variance, mean, inverse);
}

AD_MODEL(cudnnAddTensor, model_add);
AD_MODEL(cudnnPoolingForward, model_pool);
AD_MODEL(cudnnActivationForward, model_activate);
AD_MODEL(cudnnSoftmaxForward, model_softmax);
AD_MODEL(cudnnConvolutionForward, model_convolve);
AD_MODEL(cudnnBatchNormalizationForwardInference, model_infer);
AD_MODEL(cudnnBatchNormalizationForwardTraining, model_train);
