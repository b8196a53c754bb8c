// A function may log its results and read its input, but no active number comes back through a file.
// RUN: %check
// RUN: not --crash %t scanned 2>&1 | FileCheck %s --check-prefix=SCANNED
// RUN: not --crash %t lines 2>&1 | FileCheck %s --check-prefix=LINES
// RUN: not --crash %t records 2>&1 | FileCheck %s --check-prefix=RECORDS
#include "modes.h"

#include <unistd.h>

static void log_number(const char *name, double x) {
    char text[40];
    snprintf(text, sizeof text, "%.17g\n", x);
    FILE *file = fopen(name, "w");
    fputs(text, file);
    fclose(file);
}

static double scanned(double x, const char *log, const char *input) {
    double y = 0;
    log_number(log, x);
    FILE *file = fopen(input, "r");
    // SCANNED: files.c:[[@LINE+1]]:{{.*}} an active number comes back from text or from a file
    int count = fscanf(file, "%lf", &y); // NOLINT(bugprone-unchecked-string-to-number-conversion)
    fclose(file);
    return count * x * y;
}

static double by_lines(double x, const char *log, const char *input) {
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        char line[40] = "";
        log_number(log, x + sum);
        FILE *file = fopen(input, "r");
        // LINES: files.c:[[@LINE+1]]:{{.*}} an active number comes back from text or from a file
        if (fgets(line, sizeof line, file))
            sum += x * strtod(line, NULL);
        fclose(file);
    }
    return sum;
}

static double by_records(double x, int index, const char *output, const char *input) {
    double numbers[20] = {x}, copy[20];
    FILE *file = fopen(output, "w");
    fwrite(numbers, sizeof numbers, 1, file);
    fclose(file);
    file = fopen(input, "r");
    void *bytes = malloc(sizeof copy);
    // RECORDS: files.c:[[@LINE+1]]:{{.*}} an active number comes back from text or from a file
    size_t count = fread(bytes, sizeof copy, 1, file);
    fclose(file);
    memcpy(copy, bytes, sizeof copy);
    free(bytes);
    return count ? x * copy[index] : 0;
}

int main(int argc, char **argv) {
    char log[4096], input[4096], alias[4096];
    snprintf(log, sizeof log, "%s.log", argv[0]);
    snprintf(input, sizeof input, "%s.input", argv[0]);
    snprintf(alias, sizeof alias, "%s.alias", argv[0]);
    log_number(input, 3);
    log_number(log, 0);
    unlink(alias);
    if (link(log, alias))
        return 1;
    int failing = argc > 1 ? argv[1][0] : 0;
    check_close(
        "scanned",
        __ad_autodiff(scanned, 2.0, ad_const, log, ad_const, failing == 's' ? alias : input), 3, 0);
    check_close(
        "by lines",
        __ad_fwddiff(by_lines, 2.0, 1.0, ad_const, log, ad_const, failing == 'l' ? alias : input),
        9, 0);
    check_close("under a budget",
                __ad_autodiff(by_lines, ad_budget, 1 << 20, 2.0, ad_const, log, ad_const, input), 9,
                0);
    check_close("an earlier call's log is a constant",
                __ad_autodiff(scanned, 2.0, ad_const, input, ad_const, log), 14, 0);
    by_records(3, 0, input, input);
    check_close("by records",
                __ad_autodiff(by_records, 2.0, opaque_int(0), ad_const, log, ad_const,
                              failing == 'r' ? alias : input),
                3, 0);
    return check_status();
}
