// Options that are misplaced, repeated, or do not fit the function's result.
// RUN: %clang_ad -c -o %t.o -ferror-limit=0 -Xclang -verify %s
#include <ad.h>

struct pair {
    double a, b;
};
double scalar(double x);
int count(double x);
void fill(double *p);
struct pair split(const double *p);
_Complex double rotate(double x);

void placement(ad_tape *tape, double x, double y) {
    __ad_autodiff(scalar, x, ad_seed, 2);             // expected-error {{put it before the function's arguments}}
    __ad_autodiff(scalar, ad_seed, 1, ad_seed, 2, x); // expected-error {{'ad_seed' is given twice}}
    __ad_fwddiff(scalar, ad_seed, 2, x, 1);           // expected-error {{'ad_seed' is not an option of '__ad_fwddiff'}}
    __ad_augment(scalar, ad_seed, 2, x);              // expected-error {{it belongs in '__ad_autodiff' or '__ad_reverse'}}
    __ad_autodiff(scalar, ad_tangent, &y, x);         // expected-error {{it belongs in '__ad_fwddiff'}}
    __ad_autodiff(scalar, ad_keep, x);                // expected-error {{it belongs in '__ad_reverse'}}
    __ad_autodiff(scalar, ad_unchanged, x);           // expected-error {{it belongs in '__ad_augment' and '__ad_reverse'}}
    __ad_reverse(scalar, tape, ad_primal, &y, x);     // expected-error {{it belongs in '__ad_augment'}}
}

void width(int n, double *p) {
    __ad_autodiff(fill, ad_width, ad_dup, p, p); // expected-error {{followed by the number of directions}}
    __ad_autodiff(fill, ad_width, n, p, p);      // expected-error {{the width must be an integer constant}}
    __ad_autodiff(fill, ad_width, 1.0, p, p);    // expected-error {{the width must be an integer constant}}
    __ad_autodiff(fill, ad_width, 0, p);         // expected-error {{the width must be from 1 to 1024}}
    __ad_autodiff(fill, ad_width, 1025, p, p);   // expected-error {{the width must be from 1 to 1024}}
}

void result(double x, float f, const double c, double *p, double *dp) {
    __ad_autodiff(fill, ad_primal, &x, p, dp);      // expected-error {{no result for 'ad_primal'}}
    __ad_autodiff(scalar, ad_primal, ad_out, x);    // expected-error {{followed by a pointer to the function's result type}}
    __ad_autodiff(scalar, ad_primal, &f, x);        // expected-error {{'double *', not 'float *'}}
    __ad_autodiff(scalar, ad_primal, &c, x);        // expected-error {{'double *', not 'const double *'}}
    __ad_autodiff(scalar, ad_primal, (void *)0, x); // expected-error {{cannot store through a null pointer}}
    __ad_fwddiff(scalar, ad_tangent, x, x, 1);      // expected-error {{'double *', not 'double'}}
    __ad_fwddiff(count, ad_tangent, p, x, 1);       // expected-error {{a result of type 'int' has no tangent}}
    __ad_autodiff(fill, ad_seed, 1, p, dp);         // expected-error {{'ad_seed' needs a real floating result, not 'void'}}
    __ad_autodiff(scalar, ad_seed, p, x);           // expected-error {{'ad_seed' must be followed by 1 number}}
    __ad_autodiff(scalar, ad_seed, 1, ad_width, 2, ad_const, x); // expected-error {{followed by 2 numbers}}
}

void silent_zero(double x, double *p, double *dp) {
    __ad_autodiff(split, p, dp); // expected-error {{cannot seed a result of type 'struct pair'}}
    __ad_autodiff(rotate, x);    // expected-error {{cannot seed a result of type '_Complex double'}}
    __ad_fwddiff(rotate, x, 1);  // expected-error {{receive it with 'ad_tangent, &t'}}
}
