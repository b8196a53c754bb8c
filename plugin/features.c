/* The one place that names the features. A later one may use an earlier one. */
#include "plugin/stages.h"

extern const Feature contexts_feature, budget_feature, openmp_feature, mpi_feature, cuda_feature,
    handles_feature, solve_feature, exports_feature, fortran_feature;

const Feature *const all_features[] = {
    &fortran_feature, &budget_feature,  &contexts_feature, &openmp_feature,  &mpi_feature,
    &cuda_feature,    &handles_feature, &solve_feature,    &exports_feature, NULL};
