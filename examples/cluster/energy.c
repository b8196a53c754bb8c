/* The Lennard-Jones energy of a cluster of atoms. It knows nothing of derivatives. */
double energy(int atoms, const double *position) {
    double sum = 0;
    for (int i = 0; i < atoms; i++)
        for (int j = 0; j < i; j++) {
            double r2 = 0;
            for (int c = 0; c < 3; c++) {
                double apart = position[3 * i + c] - position[3 * j + c];
                r2 += apart * apart;
            }
            double attraction = 1 / (r2 * r2 * r2);
            sum += 4 * attraction * (attraction - 1);
        }
    return sum;
}
