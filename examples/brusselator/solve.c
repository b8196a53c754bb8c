/* The Brusselator: two chemicals that react and diffuse on a periodic grid. CVODE's implicit steps need the Jacobian
 * of the rates, and KLU needs its pattern. Both come from __ad_jacobian. */
#include <ad.h>
#include <cvode/cvode.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sunlinsol/sunlinsol_klu.h>
#include <sunmatrix/sunmatrix_sparse.h>

enum { SIDE = 24, CELLS = SIDE * SIDE, N = 2 * CELLS };

static int cell(int row, int column) { return (row + SIDE) % SIDE * SIDE + (column + SIDE) % SIDE; }

static void react(const double *amounts, double *rates) {
    const double *u = amounts, *v = amounts + CELLS, diffusion = 0.01 * CELLS;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) {
            int c = cell(i, j),
                around[] = {cell(i - 1, j), cell(i + 1, j), cell(i, j - 1), cell(i, j + 1)};
            rates[c] = 1 + u[c] * u[c] * v[c] - 4.4 * u[c];
            rates[CELLS + c] = 3.4 * u[c] - u[c] * u[c] * v[c];
            for (int k = 0; k < 4; k++) {
                rates[c] += diffusion * (u[around[k]] - u[c]);
                rates[CELLS + c] += diffusion * (v[around[k]] - v[c]);
            }
        }
}

static void differentiate(ad_sparse *matrix, N_Vector amounts, N_Vector rates) {
    __ad_jacobian(react, ad_into, matrix, ad_input, N_VGetArrayPointer(amounts), N, ad_output,
                  N_VGetArrayPointer(rates), N);
}

static int right_hand_side(double t, N_Vector amounts, N_Vector rates, void *matrix) {
    (void)t, (void)matrix;
    react(N_VGetArrayPointer(amounts), N_VGetArrayPointer(rates));
    return 0;
}

/* CVODE clears the pattern of its matrix too. */
static int jacobian(double t, N_Vector amounts, N_Vector rates, SUNMatrix J, void *own,
                    N_Vector spare, N_Vector spare2, N_Vector spare3) {
    (void)t, (void)rates, (void)spare2, (void)spare3;
    ad_sparse *matrix = own;
    differentiate(matrix, amounts, spare);
    for (int column = 0; column <= N; column++)
        SUNSparseMatrix_IndexPointers(J)[column] = (sunindextype)matrix->starts[column];
    for (int k = 0; k < matrix->count; k++)
        SUNSparseMatrix_IndexValues(J)[k] = (sunindextype)matrix->indices[k];
    memcpy(SUNSparseMatrix_Data(J), matrix->values, matrix->count * sizeof *matrix->values);
    return 0;
}

static void check(int status) {
    if (status >= 0)
        return;
    fprintf(stderr, "SUNDIALS failed with status %d\n", status);
    exit(EXIT_FAILURE);
}

static void print_solution(void *solver, N_Vector state) {
    const double *amounts = N_VGetArrayPointer(state);
    double now = 0;
    printf("%2s %7s %7s\n", "t", "u", "v");
    for (int until = 2; until <= 10; until += 2) {
        check(CVode(solver, until, state, &now, CV_NORMAL));
        printf("%2.0f %7.3f %7.3f\n", now, amounts[0], amounts[CELLS]);
    }
    long steps = 0, failures = 0;
    check(CVodeGetNumSteps(solver, &steps));
    check(CVodeGetNumNonlinSolvConvFails(solver, &failures));
    printf("%ld steps, %ld failures to converge\n", steps, failures);
}

int main(void) {
    static double amounts[N];
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) {
            amounts[cell(i, j)] = 1 + 0.5 * sin(2 * M_PI * i / SIDE);
            amounts[CELLS + cell(i, j)] = 3 + cos(2 * M_PI * j / SIDE);
        }
    SUNContext context = NULL;
    check(SUNContext_Create(0, &context));
    N_Vector state = N_VMake_Serial(N, amounts, context), rates = N_VClone(state);

    /* KLU analyses the pattern once, so it must not grow. */
    ad_sparse sparse = {.by_columns = true, .frozen = true};
    differentiate(&sparse, state, rates);
    printf("%d unknowns, %ld entries, %d directions\n", N, (long)sparse.count, sparse.directions);

    SUNMatrix matrix = SUNSparseMatrix(N, N, (sunindextype)sparse.count, CSC_MAT, context);
    SUNLinearSolver klu = SUNLinSol_KLU(state, matrix, context);
    void *solver = CVodeCreate(CV_BDF, context);
    check(CVodeInit(solver, right_hand_side, 0, state));
    check(CVodeSStolerances(solver, 1e-7, 1e-9));
    check(CVodeSetUserData(solver, &sparse));
    check(CVodeSetLinearSolver(solver, klu, matrix));
    check(CVodeSetJacFn(solver, jacobian));

    print_solution(solver, state);

    CVodeFree(&solver);
    SUNLinSolFree(klu);
    SUNMatDestroy(matrix);
    ad_sparse_free(&sparse);
    N_VDestroy(rates);
    N_VDestroy(state);
    SUNContext_Free(&context);
}
