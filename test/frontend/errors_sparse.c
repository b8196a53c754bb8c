// Sparse matrices where they do not fit, and solves whose parts do not fit each other.
// RUN: %clang_ad -c -o %t.o -ferror-limit=0 -Xclang -verify %s
#include <ad.h>

struct pair {
    double a, b;
};
void map(const double *x, double *y);
double sum(const double *x);
void solver(double *u, const double *p);
void residual(double *r, const double *u, const double *p);
void other_parameter(double *r, const double *u, const float *p);
void other_result(float *r, const double *u, const double *p);
struct pair gives_pair(double *u, const double *p);

void matrices(ad_sparse own, ad_sparse *to, const ad_sparse *fixed, double *x, double *y) {
    __ad_gradient(sum, ad_into, to, ad_input, x, 2); // expected-error {{gives a vector, which is dense}}
    __ad_hessian(sum, ad_into, own, ad_input, x, 2); // expected-error {{needs the address of the 'ad_sparse'}}
    __ad_hessian(sum, ad_into, fixed, ad_input, x, 2); // expected-error {{const}}
    __ad_jacobian(map, ad_into, to, ad_batch, 2, ad_input, x, 2, ad_output, y, 2); // expected-error {{takes no 'ad_batch'}}
}

void solves(void (*some)(double *, const double *), double *u, double *p) {
    __ad_solve(solver, ad_inout, u, 2, p); // expected-error {{takes the names of two functions first}}
    __ad_solve(some, residual, ad_inout, u, 2, p); // expected-error {{takes the names of two functions first}}
    __ad_solve(solver, map, ad_inout, u, 2, p); // expected-error {{and then the solver's 2 parameters}}
    __ad_solve(solver, other_parameter, ad_inout, u, 2, p); // expected-error {{parameter 3 of the residual has type}}
    __ad_solve(solver, other_result, ad_inout, u, 2, p); // expected-error {{must take its result first, as 'double *'}}
    __ad_solve(gives_pair, residual, ad_inout, u, 2, p); // expected-error {{must return a number or nothing}}
    __ad_solve(solver, residual, u, p); // expected-error {{no argument is the unknowns}}
    __ad_solve(solver, residual, ad_inout, u, 2, ad_const, p); // expected-error {{'__ad_solve' takes no 'ad_const'}}
    __ad_solve(solver, residual, ad_width, 2, ad_inout, u, 2, p); // expected-error {{it belongs in the entry call of the derivative}}
}
