/* What is differentiated in the place of each layer, and of each fused adjoint. */
#define LAYER(name) TYPED(model_##name)
#define LINKAGE static
#define MODEL_OF(name) AD_MODEL(TYPED(ad_nn_##name), TYPED(model_##name))

#include "runtime/nn/layers.inc"

#include "runtime/nn/by_parts.inc"

MODEL_OF(conv);
MODEL_OF(max_pool);
MODEL_OF(mean_pool);
MODEL_OF(dense);
MODEL_OF(matmul);
MODEL_OF(gather);
MODEL_OF(permute);
MODEL_OF(sum);
MODEL_OF(mean);
MODEL_OF(moments);
MODEL_OF(dot);
MODEL_OF(batch_norm);
MODEL_OF(batch_norm_with);
MODEL_OF(layer_norm);
MODEL_OF(relu);
MODEL_OF(softmax);
MODEL_OF(log_softmax);
MODEL_OF(gelu);
MODEL_OF(tanh);
MODEL_OF(sigmoid);
MODEL_OF(add);
MODEL_OF(multiply);
MODEL_OF(scale);
MODEL_OF(axpy);
MODEL_OF(copy);
MODEL_OF(zero);
AD_MODEL(KERNEL(smooth_adjoint), TYPED(smooth_adjoint_by_parts));
AD_MODEL(KERNEL(normalise_adjoint), TYPED(normalise_adjoint_by_parts));
