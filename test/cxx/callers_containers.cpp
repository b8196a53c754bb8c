// The caller's containers, with shadows and as contexts. A shadow follows what fn inserts and erases.
// RUN: %clang_ad -O0 %s -lstdc++ -lm -o %t && %t
// RUN: %clang_ad -O1 %s -lstdc++ -lm -o %t && %t
#include "check.h"
#include <ad.h>
#include <list>
#include <map>
#include <string>
#include <unordered_map>

static void tabulate(std::map<int, double> &tree, std::unordered_map<long, double> &table,
                     std::list<double> &list, double x) {
    for (int i = 0; i < 30; i++)
        list.push_front(table[i * 7 % 31] = tree[i * 7 % 31] = x * x * i);
    tree.erase(14);
    table.erase(14);
}

static double energy(std::map<std::string, double> &p) {
    p["momentum"] = p["mass"] * p["speed"];
    return p["momentum"] * p["speed"] / 2;
}

int main() {
    std::map<int, double> tree, dtree;
    std::unordered_map<long, double> table, dtable;
    std::list<double> list, dlist;
    __ad_fwddiff(tabulate, &tree, &dtree, &table, &dtable, &list, &dlist, 3.0, 1.0);
    check_close("sizes", (double)(dtree.size() + dtable.size() + dlist.size()), 29 + 29 + 30, 0);
    check_close("tree", dtree.at(21), 18, 0);
    auto place = std::distance(table.begin(), table.find(21));
    check_close("table", std::next(dtable.begin(), place)->second, 18, 0);
    check_close("list", dlist.front(), 6 * 29, 0);

    std::map<std::string, double> p{{"mass", 2}, {"speed", 5}}, dp{{"mass", 0}, {"speed", 0}};
    __ad_autodiff(energy, &p, &dp);
    check_close("mass", dp.begin()->second, 12.5, 0);
    check_close("speed", dp.rbegin()->second, 10, 0);
    double slope = 0;
    p.erase("momentum");
    __ad_autodiff(energy, ad_wrt, &p["speed"], &slope, 1, ad_context, &p);
    check_close("context", slope, 10, 0);
    return check_status();
}
