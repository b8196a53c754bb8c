# Neither needs FFTW's header or its library to build.
ad_add_family(fftw family.c)
ad_add_family(fftwf family.c -DSINGLE)
