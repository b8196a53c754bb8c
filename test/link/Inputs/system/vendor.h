/* Stands for a header of the system's. */
double vendor_kernel(double x);

static inline double vendor_inner(double x) { return 2 * vendor_kernel(x); }
static inline double vendor_outer(double x) { return 1 + vendor_inner(x); }
