// Memory that is seen to be too small for the call, and look-alikes that are large enough.
// RUN: %clang_ad -c -o %t.o -ferror-limit=0 -Xclang -verify %s
#include <ad.h>

struct arrays {
    double x[4], dx[3], tail[1];
};
double sum(const double *p, int n);
double handled(void *context);
void map(const double *x, double *y);

void shadows(struct arrays *s, double *p) {
    double x[10], dx[10], half[5], one, rows[2][5];
    __ad_autodiff(sum, x, half, 10); // expected-error {{this shadow has 40 bytes, but its primal is declared with 80}}
    __ad_fwddiff(sum, x, &one, 10);  // expected-error {{this shadow has 8 bytes}}
    __ad_augment(sum, x, dx + 1, 9); // expected-error {{this shadow has 72 bytes}}
    __ad_autodiff(sum, s->x, s->dx, 4);                  // expected-error {{this shadow has 24 bytes}}
    __ad_fwddiff(sum, ad_width, 2, x, dx, rows[0], 10);  // expected-error {{this shadow has 40 bytes}}
    __ad_autodiff(sum, &x[0], half, 5);
    __ad_autodiff(sum, &x[3], &one, 1);
    __ad_autodiff(sum, x, &rows[0][0], 10);
    __ad_autodiff(sum, half, dx, 5);
    __ad_autodiff(sum, x, s->tail, 10);
    __ad_autodiff(sum, p, half, 5);
}

void counts(void *context, int n) {
    double x[3], y[2], two[2], matrix[2][3];
    float narrow[6];
    __ad_autodiff(handled, ad_wrt, x, two, 3, ad_context, context); // expected-error {{'ad_wrt' needs 24 bytes here, but this memory has 16}}
    __ad_autodiff(sum, ad_scratch, x, 32, 3);                       // expected-error {{'ad_scratch' needs 32 bytes}}
    __ad_fwddiff(sum, ad_width, 3, ad_tangent, two, x, x, x, x, 3); // expected-error {{'ad_tangent' needs 24 bytes}}
    __ad_gradient(sum, ad_into, two, ad_input, x, 3, 3);            // expected-error {{'ad_into' needs 24 bytes}}
    __ad_gradient(sum, ad_into, x, ad_input, two, 3, 3);            // expected-error {{'ad_input' needs 24 bytes}}
    __ad_hessian(sum, ad_into, matrix, ad_input, x, 3, 3);          // expected-error {{'ad_into' needs 72 bytes}}
    __ad_hessian_vector(sum, ad_into, x, ad_along, two, ad_input, x, 3, 3);       // expected-error {{'ad_along' needs 24 bytes}}
    __ad_jacobian(map, ad_into, matrix, ad_batch, 2, ad_input, x, 1, ad_output, y, 2); // expected-error {{'ad_output' needs 32 bytes}}
    __ad_jacobian(map, ad_into, matrix[0], ad_input, x, 3, ad_output, y, 2);
    __ad_jacobian(map, ad_into, narrow, ad_input, x, 3, ad_output, y, 2);
    __ad_gradient(sum, ad_into, two, ad_input, x, n, n);
}
