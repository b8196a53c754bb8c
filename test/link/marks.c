// AD_UNREACHED and AD_UNROUNDED in the driver apply to the functions of another file.
// RUN: %check_linked
#include "contexts.h"

typedef struct {
    double x[2], level;
    long step;
} Tank;

void choose_step(Tank *tank), draw(Tank *tank);
double drain(void *handle);

#ifdef LIBRARY
/* The linker may choose another, so a derivative that reached it would be refused. */
__attribute__((weak)) void plot(double *level) { *level = 0; }

void choose_step(Tank *tank) { tank->step = (long)(tank->x[0] / tank->x[1] + 0.5); }
void draw(Tank *tank) { plot(&tank->level); }

double drain(void *handle) {
    Tank *tank = handle;
    choose_step(tank);
    tank->level = tank->x[1] * (double)tank->step;
    if (tank->step < 0)
        draw(tank);
    return tank->level * (double)tank->step;
}
#else
AD_UNROUNDED(choose_step);
AD_UNREACHED(draw);

int main(void) {
    /* The step is 5, and has the slopes 1 / 2 and -10.4 / 4. */
    Tank tank = {.x = {10.4, 2}};
    double want[] = {20 * 0.5, 25 - 20 * 2.6}, gradient[2] = {0}, along[] = {1, 3};
    __ad_autodiff(drain, ad_wrt, tank.x, gradient, 2, ad_context, &tank);
    check_array("reverse", gradient, want, 2, TOL_EXACT);
    check_close("forward", __ad_fwddiff(drain, ad_wrt, tank.x, along, 2, ad_context, &tank),
                want[0] + 3 * want[1], TOL_EXACT);
    return check_status();
}
#endif
