// Each chunk of a taskloop constructs and destroys private objects of its own.
// RUN: %clang_ad -O1 -fopenmp %s -lstdc++ -lm -o %t && %t
#include "modes.h"

struct Product {
    double *value;
    explicit Product(double start) : value(new double(start)) {}
    Product(const Product &other) : value(new double(*other.value)) {}
    ~Product() { delete value; }
};

static void in_chunks(double *v) {
    Product product(v[0]);
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop num_tasks(3) firstprivate(product)
    for (int i = 0; i < 7; i++)
        v[i] = *product.value *= v[i];
}

int main() {
    CHECK_MODES_IN_PLACE(in_chunks, 7);
    return check_status();
}
