// Code in another file that no derivative can pass through is let be.
// RUN: %clang -DLIBRARY -c %s -o %t.library.o
// REDEFINE: %{flags} = %t.library.o
// RUN: %check

void read_setting(double *setting);
double get_setting(void);
void log_value(double value);
void log_text(const char *text);
__attribute__((const)) double table(double x), other_table(double x);
__attribute__((const)) float narrow_table(double x, int row);

#ifdef LIBRARY
void read_setting(double *setting) { *setting = 3; }
double get_setting(void) { return 5; }
void log_value(double value) { (void)value; }
void log_text(const char *text) { (void)text; }
double table(double x) { return x + 1; }
double other_table(double x) { return 2 * x; }
float narrow_table(double x, int row) { return (float)(row * x); }
#else
#include "modes.h"

/* Whatever the log keeps, nothing is taken from the library afterwards. */
static double logs_last(const double *x) {
    double setting;
    read_setting(&setting);
    double result = setting * x[0] * x[1] + get_setting() * x[1];
    log_value(result);
    return result;
}

static double logs_a_table(const double *x) {
    double result = other_table(table(2)) * x[0] * x[1];
    log_value(other_table(table(result)));
    return result;
}

/* The letters come from a union that holds a pointer to active memory at other times. */
static double logs_a_name(const double *x) {
    union {
        const double *numbers;
        char name[8];
    } values[2] = {{.numbers = x}, {.name = "name"}};
    const char *name = (const char *)&values[opaque_int(1)];
    char line[8];
    for (int i = 0; i < opaque_int(5); i++)
        line[i] = name[i];
    log_text(line);
    return values[opaque_int(0)].numbers[0] * x[1];
}

/* A function that a pointer is only guessed to lead to fails when it is reached, and not before. */
static double refused(double x) { return x * other_table(narrow_table(x, 2)); }
static double square(double x) { return x * x; }
double (*choices[])(double) = {square, refused};

static double guessed(const double *x) { return choices[opaque_int(0)](x[0]) * x[1]; }

int main(void) {
    CHECK_MODES(logs_last, 2);
    CHECK_MODES(logs_a_table, 2);
    CHECK_MODES(logs_a_name, 2);
    CHECK_MODES(guessed, 2);
    return check_status();
}
#endif
