// Lists, trees, hash tables and strings that fn keeps active numbers in.
// RUN: %clang_ad -O0 %s -lstdc++ -lm -o %t && %t
// RUN: %clang_ad -O1 -DFURTHER %s -lstdc++ -lm -o %t && %t
#include "all_modes.h"
#include "budget.h"
#include <list>
#include <map>
#include <sstream>
#include <string>
#include <unordered_map>

/* Depends on the order. */
template <class Pairs> static double fold(const Pairs &pairs) {
    double sum = 0;
    for (const auto &pair : pairs)
        sum = 0.9 * sum + std::sin(pair.second);
    return sum;
}

static double lists(const double *x) {
    std::list<std::pair<int, double>> a{{0, x[0]}, {1, x[1]}, {2, x[2] * x[0]}}, b;
    a.reverse();
    b.swap(a);
    a.emplace_front(3, x[1] * x[2]);
    a.splice(a.begin(), b, std::next(b.begin()), b.end());
    a.swap(b);
    b.pop_front();
    return fold(a) * fold(b);
}

/* Enough changes for every case of rebalancing. */
static double trees(const double *x) {
    std::map<int, double> tree;
    for (int i = 0; i < 600; i++)
        if (i % 3 == 2)
            tree.erase(i * i % 97);
        else
            tree[i * 37 % 97] += x[i % 3] * x[0] / 4;
    double result = fold(tree) * tree.rbegin()->second;
    for (int i = 0; i < 97; i++)
        tree.erase(i * 11 % 97);
    return result + (double)std::distance(tree.begin(), tree.end());
}

static double names(const double *x) {
    std::unordered_map<std::string, double> table{{"short", x[1]}};
    for (int i = 0; i < 20; i++) {
        std::ostringstream name;
        name << "a name that lies on the heap, " << i % 17;
        table[name.str() + "!"] += x[i % 3] * table["short"];
    }
    table.erase(table.begin());
    table.rehash(100);
    return fold(table);
}

#ifdef FURTHER
static double all(const double *x) { return lists(x) * trees(x); }
DEFINE_SLOPES(all, 3)

static double steps(double *x) {
    for (int i = 0; i < opaque_int(200); i++)
        x[i % 3] += 0.01 * std::sin(names(x));
    return x[0] * x[1];
}
#endif

int main() {
#ifdef FURTHER
    CHECK_FIRST_ORDER(trees, 3);
    CHECK_SLOPE(all_reverse, all, 3);
    CHECK_SLOPE(all_forward, all, 3);
    CHECK_BUDGET(steps, 3, 256 * KIB);
#else
    CHECK_MODES(lists, 3);
    CHECK_MODES(trees, 3);
    CHECK_MODES(names, 3);
#endif
    return check_status();
}
