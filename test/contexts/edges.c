// Numbers at the edges of the map's blocks and zones, and an ad_wrt of many members.
// RUN: %clang_ad -O2 %s -lm -o %t && %t
#include "contexts.h"

#include <stdint.h>
#include <sys/mman.h>

struct pair {
    float first, second;
};

struct handle {
    double *x, *end;
    struct pair *pair;
    float *second; /* of that pair */
};

static double written_as_word(struct handle *h) {
    struct pair pair = {(float)(2 * *h->x), (float)(3 * *h->x)};
    uint64_t word = 0;
    memcpy(&word, &pair, sizeof word);
    memcpy(h->pair, &word, sizeof word);
    return *h->second * *h->second;
}

static struct pair copy;

static double read_as_word(struct handle *h) {
    uint64_t word = 0;
    memcpy(&word, h->pair, sizeof word);
    memcpy(&copy, &word, sizeof word);
    return copy.second * copy.second;
}

static void check_pair_across_blocks(void) {
    static _Alignas(4096) float pool[2048];
    double x = 1.5, dx = 0, one = 1;
    struct handle h = {.x = &x, .pair = (struct pair *)&pool[1023], .second = &pool[1024]};
    __ad_autodiff(written_as_word, ad_wrt, &x, &dx, 1, ad_context, &h);
    check_close("written, reverse", dx, 18 * x, 0);
    check_close("written, forward",
                __ad_fwddiff(written_as_word, ad_wrt, &x, &one, 1, ad_context, &h), 18 * x, 0);

    float adjoint = 0, tangent = 1;
    __ad_autodiff(read_as_word, ad_wrt, h.second, &adjoint, 1, ad_context, &h);
    check_close("read, reverse", adjoint, 6 * x, 0);
    check_close("read, forward",
                __ad_fwddiff(read_as_word, ad_wrt, h.second, &tangent, 1, ad_context, &h), 6 * x,
                0);
}

static double last_squared(struct handle *h) { return h->end[-1] * h->end[-1]; }

// Linux puts a large mapping right below the last one, which is the zone of an earlier call.
static void check_end_of_mapping(void) {
    enum { COUNT = 1 << 23 };
    double *numbers = mmap(NULL, COUNT * sizeof *numbers, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    struct handle h = {.end = numbers + COUNT};
    double slope = 0;
    h.end[-1] = 2;
    __ad_autodiff(last_squared, ad_wrt, h.end - 1, &slope, 1, ad_context, &h);
    check_close("the end of a mapping", slope, 4, 0);
}

enum { ENTRIES = 20000 };

static struct table {
    struct {
        double weight;
        int key;
    } entries[ENTRIES];
} tables[2], slopes[2];

static double looked_up(const struct table *t) {
    return t[0].entries[5].weight * t[1].entries[ENTRIES - 1].weight;
}

static void check_many_members(void) {
    tables[0].entries[5].weight = 3;
    tables[1].entries[ENTRIES - 1].weight = 7;
    __ad_autodiff(looked_up, ad_wrt, tables, slopes, 2, ad_context, tables);
    check_close("an early member", slopes[0].entries[5].weight, 7, 0);
    check_close("the last member", slopes[1].entries[ENTRIES - 1].weight, 3, 0);
    check_close("forward", __ad_fwddiff(looked_up, ad_wrt, tables, slopes, 2, ad_context, tables),
                7 * 7 + 3 * 3, 0);
}

int main(void) {
    check_pair_across_blocks();
    check_end_of_mapping();
    check_many_members();
    return check_status();
}
