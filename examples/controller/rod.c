/* A rod that is heated at one end, and loses heat by radiation. It knows nothing of derivatives. */
enum { CELLS = 12, SUBSTEPS = 10 };

/* `reading` gets the temperature of the other end, after each step of `power`. */
void heat(const double *power, int steps, double *reading) {
    double u[CELLS] = {0}, flux[CELLS + 1] = {0};
    for (int step = 0; step < steps; step++) {
        for (int substep = 0; substep < SUBSTEPS; substep++) {
            flux[0] = power[step];
            for (int i = 1; i < CELLS; i++)
                flux[i] = 4 * (u[i - 1] - u[i]);
            for (int i = 0; i < CELLS; i++)
                u[i] += 0.1 * (flux[i] - flux[i + 1] - 0.05 * u[i] * (1 + u[i] * u[i] * u[i]));
        }
        reading[step] = u[CELLS - 1];
    }
}
