# One family for each interface and precision. None needs a header or a library to build.
foreach(letter s d c z)
  ad_add_family(cblas_${letter} family.c -DLETTER=${letter} -DCBLAS)
  ad_add_family(fortran_${letter} family.c -DLETTER=${letter})
  ad_add_family(lapacke_${letter} family.c -DLETTER=${letter} -DLAPACKE)
endforeach()
