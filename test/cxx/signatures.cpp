// Signatures that an entry call cannot serve are errors at the call.
// RUN: %check_error
#include <ad.h>

struct Model {
    Model(const Model &);
};
double by_reference(const double &x);
double by_copy(Model model);
Model made(double x);
double &element(double *x);

void calls(double x, double *p) {
    // CHECK: :[[@LINE+1]]:{{.*}} error: parameter 1, {{.*}} is a reference; pass an address
    __ad_autodiff(by_reference, x);
    // CHECK: :[[@LINE+1]]:{{.*}} error: the object's operator() is a template or is overloaded
    __ad_autodiff([](auto y) { return y; }, x);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} is not trivially copyable; pass an address
    __ad_autodiff(by_copy, x);
    // CHECK: :[[@LINE+1]]:{{.*}} error: the function returns 'Model', which is not trivially copyable
    __ad_autodiff(made, x);
    // CHECK: :[[@LINE+1]]:{{.*}} error: the function returns a reference
    __ad_autodiff(element, p, p);
}
