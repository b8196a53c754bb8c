// Log messages, a report file and text in a handle do not block a budget, and are written once.
// RUN: %clang_ad -O0 %s -lm -o %t && %t
// RUN: %clang_ad -O2 %s -lm -o %t && %t
// RUN: %clang_ad -O2 -D_FORTIFY_SOURCE=2 -fplugin-arg-ad-collapse-all %s -lm -o %t && %t
#include "budget.h"

#include <stdarg.h>
#include <time.h>

enum { N = 8, STEPS = 1000, BUDGET = 32 * KIB };

typedef struct {
    char name[12];
    double level;
} Node;

typedef struct {
    char title[40], message[80];
    FILE *report;
    Node *nodes;
    double rates[2];
    int warnings;
    void (*listener)(const char *);
} Project;

static int heard;
static void listen(const char *text) { heard += *text == 's'; }

__attribute__((format(printf, 2, 3))) static void note(Project *p, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(p->message, sizeof p->message, format, arguments);
    va_end(arguments);
    fprintf(p->report, "%s: %s\n", p->title, p->message);
    p->listener(p->message);
    p->warnings++;
}

static double simulate(Project *p) {
    time_t start = time(NULL);
    strftime(p->title, sizeof p->title, "run of %Y", gmtime(&start));
    p->report = tmpfile();
    p->warnings = heard = 0;
    for (int i = 0; i < N; i++)
        p->nodes[i].level = 0.1 * i;
    for (int t = 0; t < STEPS; t++) {
        Node *renamed = &p->nodes[t % N], copy;
        snprintf(renamed->name, sizeof renamed->name, "%c%d", t % 3 ? 'J' : 'T', t);
        copy = *renamed;
        /* The text steers the numbers, so a rerun must find it as it was. */
        double rate = p->rates[copy.name[0] == 'T'] * (double)strlen(copy.name);
        for (int i = 0; i < N; i++)
            p->nodes[i].level += 1e-3 * rate * sin(p->nodes[(i + 1) % N].level + copy.level);
        if (t % 10 == 0)
            note(p, "step %d: %s is at %g", t, copy.name, copy.level);
    }
    return p->nodes[0].level;
}

static int lines_of(FILE *file) {
    int lines = 0;
    fseek(file, 0, SEEK_SET);
    for (char line[160]; fgets(line, sizeof line, file);)
        lines++;
    fclose(file);
    return lines;
}

int main(void) {
    Node nodes[N];
    Project p = {.nodes = nodes, .rates = {0.3, 0.7}, .listener = listen};
    double along[] = {1, -2}, whole[2] = {0}, within[2] = {0};
    double slope = __ad_fwddiff(simulate, ad_wrt, p.rates, along, 2, ad_context, &p);
    Project plain = p;
    CHECK_THAT("forward", lines_of(p.report) == STEPS / 10);
    __ad_autodiff(simulate, ad_wrt, p.rates, whole, 2, ad_context, &p);
    CHECK_THAT("whole tape",
               ad_tape_peak() > (size_t)4 * BUDGET && lines_of(p.report) == STEPS / 10);
    __ad_autodiff(simulate, ad_budget, BUDGET, ad_wrt, p.rates, within, 2, ad_context, &p);
    CHECK_THAT("budget", ad_tape_peak() <= BUDGET && lines_of(p.report) == STEPS / 10);
    CHECK_THAT("afterwards", p.warnings == STEPS / 10 && heard == STEPS / 10);
    CHECK_THAT("afterwards",
               strcmp(p.message, plain.message) == 0 && strcmp(nodes[7].name, "T999") == 0);
    check_close("whole tape", dot(whole, along, 2), slope, 1e-10);
    check_array("budget", within, whole, 2, 1e-10);
    return check_status();
}
