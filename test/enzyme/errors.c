// What has no meaning here is an error that names our spelling.
// RUN: %check_error
extern int enzyme_const, enzyme_primal_return;
double product(double x, double y);
double wrong(double x);

double local_declarations(double x) {
    extern double __enzyme_autodiff(void *, ...);
    extern void *__enzyme_augmentfwd_product(void *, ...);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}'__enzyme_augmentfwd_product' {{.*}} use '__ad_augment'
    __enzyme_augmentfwd_product(product, x, x);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}'enzyme_primal_return' {{.*}} write 'ad_primal, &y'
    __enzyme_autodiff(wrong, enzyme_primal_return, x);
    // CHECK: :[[@LINE+1]]:{{.*}} error: the marker 'enzyme_const' has no value
    int marker = enzyme_const;
    (void)marker;
    // CHECK: :[[@LINE+1]]:{{.*}} error: this call returns 'struct {double, double}', but
    return __enzyme_autodiff(product, x, x);
}

// CHECK: :[[@LINE+1]]:{{.*}} expected 'struct {double, double} (double, double, double, double)'
void *__enzyme_register_derivative_product[] = {product, wrong};
// CHECK: :[[@LINE+1]]:{{.*}} error: entry 3 of this registration must name a function
void *__enzyme_register_gradient_product[] = {product, wrong};
double table;
// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} read the global through '__ad_stop'
void *__enzyme_inactive_global = &table;
// CHECK: :[[@LINE+1]]:{{.*}} error: 'enzyme_inactive' is for functions at file scope
__attribute__((enzyme_inactive)) double counter;
// CHECK: :[[@LINE+1]]:{{.*}} error: 'enzyme_function_like' is for functions at file scope
__attribute__((enzyme_function_like("exp"))) double factor;
// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}'enzyme_function_like' attribute
__attribute__((enzyme_function_like(1))) double unnamed(double x);
