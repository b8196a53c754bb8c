// A large tape is kept while large calls recur, and goes back to the system after many small ones.
// RUN: %clang_ad -O2 %s -lm -o %t && %t
#include "modes.h"
#include <unistd.h>

static double iterate(double x, int n) {
    for (int i = 0; i < n; i++)
        x = x * (2 - x);
    return x;
}

static double until_done(double x, int n) {
    while (opaque_int(n--))
        x = x * (2 - x);
    return x;
}

static long resident_mib(void) {
    char line[256];
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file))
        abort();
    fclose(file);
    return strtol(strchr(line, ' '), NULL, 10) * sysconf(_SC_PAGESIZE) >> 20;
}

/* One has a single block, which the small calls then use, and the other many chunks. */
static void call(int is_counted, int n, int times) {
    while (times--)
        opaque(is_counted ? __ad_autodiff(iterate, opaque(0.5), n)
                          : __ad_autodiff(until_done, opaque(0.5), n));
}

int main(void) {
    long before = resident_mib();
    for (int is_counted = 0; is_counted < 2; is_counted++) {
        for (int round = 0; round < 3; round++) {
            call(is_counted, 4 << 20, 1);
            call(is_counted, 1000, 300);
            check_true("kept", resident_mib() > before + 24);
        }
        call(is_counted, 1000, 300);
        check_true("given back", resident_mib() < before + 8);
    }
    return check_status();
}
