/* These are the routines that Eigen itself replaces under EIGEN_USE_BLAS, as release 3.4 declares them. An
 * instance that fits no pattern, such as a complex one, is differentiated like any other code. So are those
 * for results by rows, which only call the others. */
#include "rules/eigen.h"

#include "ir/build.h"
#include "ir/diagnostics.h"
#include "rules/symbol.h"

#include <stdlib.h>

#define MAPPER "Eigen::internal::const_blas_data_mapper<T, long, #>"

/* `T` is the floating type, `#` a constant that the model takes, and `?` one that does not matter. */
static const struct {
    const char *pattern, *model;
    unsigned arguments;
} routines[] = {
    {"general_matrix_matrix_product<long, T, #, ?, T, #, ?, 0, ?>", "general", 13},
    {"general_matrix_vector_product<long, T, " MAPPER ", ?, ?, T, " MAPPER ", ?, ?>", "by_vector",
     7},
    {"general_matrix_matrix_triangular_product<long, T, #, ?, T, #, ?, 0, ?, #, ?>",
     "into_triangle", 11},
    {"product_triangular_matrix_matrix<T, long, #, #, #, ?, #, ?, 0, ?, ?>", "triangular", 12},
    {"product_selfadjoint_matrix<T, long, #, #, ?, #, ?, ?, 0, ?>", "symmetric", 11},
    {"triangular_solve_matrix<T, long, #, #, ?, #, 0, ?>", "solution", 8},
};

static bool match(Arena *arena, const char *pattern, Name name, EigenRoutine *found) {
    for (; *pattern; pattern++) {
        if (*pattern == '#' || *pattern == '?') {
            int value = has_prefix(name.text, "true") ? 1 : (int)strtol(name.text, NULL, 10);
            name = name_from(name.text + strcspn(name.text, ",>"));
            if (*pattern == '#')
                vec_push(arena, &found->options, value);
        } else if (!drop_prefix(&name, *pattern == 'T' ? found->real : (char[]){*pattern, 0})) {
            return false;
        }
    }
    return drop_prefix(&name, "::run(");
}

/* All at once, since a family brings along only the models of names that the program has. */
static Value declare_models(Arena *arena, Module module, const char *real, unsigned wanted) {
    Type any =
        LLVMFunctionType(LLVMVoidTypeInContext(LLVMGetModuleContext(module)), NULL, 0, false);
    Value models[COUNT_OF(routines)];
    for (unsigned i = 0; i < COUNT_OF(routines); i++)
        models[i] = declare_function(
            module, arena_format(arena, "__ad_eigen_%s_%s", routines[i].model, real), any);
    return models[wanted];
}

EigenRoutine find_eigen_routine(Arena *arena, Value call) {
    Value callee = callee_of(call);
    if (!strstr(name_of(callee), "3runEll"))
        return (EigenRoutine){0};
    Name name = name_from(source_name(arena, callee));
    drop_prefix(&name, "Eigen::internal::");
    for (unsigned i = 0; i < COUNT_OF(routines); i++) {
        EigenRoutine found = {.real = strstr(name.text, "float") ? "float" : "double"};
        if (operand_count(call) == routines[i].arguments &&
            match(arena, routines[i].pattern, name, &found)) {
            found.model = declare_models(arena, module_of(call), found.real, i);
            return found;
        }
    }
    return (EigenRoutine){0};
}
