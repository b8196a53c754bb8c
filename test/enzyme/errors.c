// What has no meaning here is an error that names our spelling.
// RUN: %check_error
extern int enzyme_const, enzyme_byref, enzyme_allocated, enzyme_tape;
double product(double x, double y);
double wrong(double x);
double first(const double *x);

double local_declarations(double x) {
    extern double __enzyme_autodiff(void *, ...);
    extern void __enzyme_batch_product(void *, ...), __enzyme_augmentfwd(void *, ...),
        __enzyme_reverse(void *, ...);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}'__enzyme_batch_product' {{.*}} use a loop
    __enzyme_batch_product(product, x, x);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}'enzyme_byref' {{.*}} pass the value itself
    __enzyme_autodiff(wrong, enzyme_byref, x);
    // CHECK: :[[@LINE+1]]:{{.*}} error: this call returns 'struct {void *, double}', but
    __enzyme_augmentfwd(wrong, x);
    // CHECK: :[[@LINE+1]]:{{.*}} error: the tape needs more room
    __enzyme_augmentfwd(wrong, enzyme_allocated, 0, enzyme_tape, &x, x);
    // CHECK: :[[@LINE+1]]:{{.*}} error: '__enzyme_reverse' takes the tape {{.*}} as its last argument
    __enzyme_reverse(wrong, x);
    const double fixed = 0;
    // CHECK: :[[@LINE+1]]:{{.*}} error: reverse mode writes to the shadow of parameter 1
    __enzyme_autodiff(first, &x, &fixed);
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
double table[2];
// CHECK: :[[@LINE+1]]:{{.*}} error: this registration must be the address of a whole variable
void *__enzyme_inactive_global = &table[1];
// CHECK: :[[@LINE+1]]:{{.*}} error: 'enzyme_function_like' is for functions at file scope
__attribute__((enzyme_function_like("exp"))) double factor;
// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}'enzyme_function_like' attribute
__attribute__((enzyme_function_like(1))) double unnamed(double x);
