// Strings, files, clocks and errno work as usual beside active values.
// RUN: %check
// RUN: %clang_ad -O2 -D_FORTIFY_SOURCE=2 %s -lm -o %t && %t
#include "modes.h"
#include <ctype.h>
#include <errno.h>
#include <time.h>
#include <unistd.h>

struct setting {
    char name[16];
    double value;
};

static double strings(const double *x) {
    struct setting s = {.value = x[0] * x[1]};
    char *copy = strdup("Gain=2.5"), *equals = strchr(copy, '=');
    *equals = '\0';
    snprintf(s.name, sizeof s.name, "%c%s", tolower(*copy), copy + 1);
    errno = 0;
    double gain = strtod(equals + 1, NULL);
    if (errno || strcmp(s.name, "gain") != 0 || getenv("LIBAD_TEST_UNSET"))
        abort();
    free(copy);
    return gain * s.value * (double)strlen(s.name);
}

/* A value that is read from a file replaces an active one, and its derivative with it. */
static double files(const double *x) {
    double v[3] = {x[0], x[1], x[0] * x[1]}, stored = 1.5, y = dot(v, v, 3);
    FILE *file = tmpfile();
    fwrite(&stored, sizeof stored, 1, file);
    fprintf(file, "0.75 after %g\n", __ad_stop(y));
    fseek(file, 0, SEEK_SET);
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): fscanf is under test
    if (fread(v, sizeof *v, 1, file) != 1 || fscanf(file, "%lf", v + 1) != 1)
        abort();
    fclose(file);
    return y * v[0] + v[1] * v[2];
}

/* What a short or failed read does not reach keeps its derivative. */
static void short_reads(double *v) {
    struct {
        long tag;
        double values[2];
    } record = {0, {v[4], v[5]}};
    FILE *file = tmpfile();
    fwrite((double[]){1.5, 2.5}, sizeof *v, 2, file);
    fseek(file, 0, SEEK_SET);
    if (fread(v, sizeof *v, 4, file) != 2 || read(-1, v + 2, sizeof *v) != -1 ||
        pread(fileno(file), &record, sizeof record, 0) != 16)
        abort();
    fclose(file);
    v[3] *= v[0] * record.values[0] * record.values[1];
}

static void failed_conversions(double *v) {
    char word[8];
    int length, number;
    float single = (float)v[0];
    // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): sscanf is under test
    if (sscanf("a%] 5% 9 0.5 7 2.5 stop", "%7[]%a] %d%% %*f %f%n %*d %lg %lf", word, &number,
               &single, &length, v + 1, v + 2) != 4 ||
        sscanf("", "%lf", v + 3) != EOF)
        abort();
    // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
    v[0] *= single * v[1] * v[2] * v[3];
}

static double clocks(const double *x) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    double y = exp(x[0] * x[1]);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return end.tv_sec < start.tv_sec || time(NULL) < 0 || clock() < 0 ? 0 : y;
}

int main(void) {
    CHECK_MODES(strings, 2);
    CHECK_MODES(files, 2);
    CHECK_MODES_IN_PLACE(short_reads, 6);
    CHECK_MODES_IN_PLACE(failed_conversions, 4);
    CHECK_MODES(clocks, 2);
    return check_status();
}
