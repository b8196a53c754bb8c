// What a function with a rule writes through a reference or a base class is seen in its body.
// RUN: %clang_ad -O0 %s -lstdc++ -lm -o %t && %t
// RUN: %clang_ad -O2 %s -lstdc++ -lm -o %t && %t
// RUN: not %clang_ad -DMAY_OVERWRITE -c %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=DOUBT
// RUN: not %clang_ad -DOVERWRITES -c %s -o /dev/null 2>&1 | FileCheck %s
#include "check.h"
#include <ad.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <vector>

struct Base {
    double *out;
};
struct Derived : Base {};

static void put(const Derived *to, double x) { *to->out = x * x; }
static void put_tangent(const Derived *to, const Derived *dto, double x, double dx) {
    put(to, x);
    *dto->out = 2 * x * dx;
}
AD_TANGENT_RULE(put, put_tangent);

static double through_base(double x) {
    double y;
    Derived to{{&y}};
    put(&to, x);
    return y;
}

struct Model {
    std::string name;
    std::vector<double> weights;
    std::shared_ptr<int> reports;
};

static void report(Model &model) {
    std::vector<double> sorted = model.weights;
    std::sort(sorted.begin(), sorted.end());
    std::ostringstream() << model.name << sorted[0];
    std::shared_ptr<int> reports = model.reports;
    ++*reports;
}
AD_INACTIVE(report);

static void largest(double &result, const std::vector<double> &numbers) {
    result = *std::max_element(numbers.begin(), numbers.end());
}
AD_INACTIVE(largest);

static double only_read(double x, Model *model) {
    double scale;
    model->weights[0] = x * x;
    report(*model);
    largest(scale, model->weights);
    return scale * model->weights[0];
}

#ifdef MAY_OVERWRITE
static void clear(std::vector<double> &numbers) { std::fill(numbers.begin(), numbers.end(), 1); }
AD_INACTIVE(clear);
void show(double &number);
AD_INACTIVE(show);

static double may_overwrite(double x) {
    std::vector<double> numbers(3, x);
    // DOUBT-DAG: :[[@LINE+1]]:{{.*}} error: argument 1 of 'clear{{.*}} write over active numbers
    clear(numbers);
    // DOUBT-DAG: :[[@LINE+1]]:{{.*}} error: argument 1 of 'show{{.*}} write over active numbers
    show(x);
    return x * numbers[1];
}
double use(double x) { return __ad_autodiff(may_overwrite, x); }
#endif

#ifdef OVERWRITES
static void draw(double &number) { number = 0.25; }
AD_INACTIVE(draw);

static double overwrites(double x) {
    // CHECK: :[[@LINE+1]]:{{.*}} error: argument 1 of 'draw{{.*}} write over active numbers
    draw(x);
    return x;
}
double use(double x) { return __ad_autodiff(overwrites, x); }
#endif

int main() {
    check_close("base", __ad_fwddiff(through_base, 3.0, 1.0), 6, TOL_EXACT);
    Model model = {"model", {0, 20}, std::make_shared<int>()}, shadow = {"", {0, 0}, nullptr};
    check_close("only read", __ad_autodiff(only_read, 3.0, &model, &shadow), 120, TOL_EXACT);
    return check_status();
}
