/* Prints docs/pattern.svg: the pattern of a stencil in the colours of its columns, and what the sweeps give. The
 * colours are no part of the interface, so it reads them from the runtime's seeds. */
#include "runtime/sparse/state.h"

#include <stdio.h>

enum { SIDE = 5, N = SIDE * SIDE, CELL = 13, TOP = 34, LEFT = 16, GAP = 90, WIDTH = 600 };

static const char *const paints[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                     "#d55e00", "#56b4e9", "#222222", "#f0e442"};

static void diffuse(const double *u, double *f) {
    for (int c = 0; c < N; c++)
        f[c] = (c >= SIDE ? u[c - SIDE] : 0) + (c % SIDE ? u[c - 1] : 0) - 4 * u[c] +
               ((c + 1) % SIDE ? u[c + 1] : 0) + (c + SIDE < N ? u[c + SIDE] : 0);
}

static void draw_frame(int left, int columns, const char *label) {
    printf("<text x='%d' y='%d'>%d %s</text>\n", left, TOP - 10, columns, label);
    printf("<rect x='%d' y='%d' width='%d' height='%d' fill='none' stroke='#666'/>\n", left - 1,
           TOP - 1, columns * CELL + 1, N * CELL + 1);
}

static void draw_entry(int left, int row, int column, int colour) {
    printf("<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>", left + column * CELL,
           TOP + row * CELL, CELL - 1, CELL - 1, paints[colour % 8]);
}

int main(void) {
    double u[N] = {0}, f[N];
    int colour_of[N] = {0}, right = LEFT + N * CELL + GAP;
    ad_sparse matrix = {0};
    __ad_jacobian(diffuse, ad_into, &matrix, ad_width, 1, ad_input, u, N, ad_output, f, N);
    for (int colour = 0; colour < matrix.directions; colour++)
        each_entry (column, &matrix.__state->sweeps[COLUMNS].seeds, colour)
            colour_of[*column] = colour;

    printf(
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' "
        "font-size='14'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
        WIDTH, TOP + N * CELL + LEFT);
    draw_frame(LEFT, N, "columns");
    draw_frame(right, matrix.directions, "directions");
    for (int row = 0; row < N; row++, puts(""))
        for (int64_t k = matrix.starts[row]; k < matrix.starts[row + 1]; k++) {
            int column = (int)matrix.indices[k];
            draw_entry(LEFT, row, column, colour_of[column]);
            draw_entry(right, row, colour_of[column], colour_of[column]);
        }
    puts("</svg>");
    ad_sparse_free(&matrix);
}
