# `cmake --build BUILD --target examples` builds the programs whose libraries are installed.
add_custom_target(examples)

# add_example(NAME SOURCE NEEDS [FLAG...]) leaves one out if a flag names what CMake has not found.
function(add_example name source needs)
  if("${ARGN}" MATCHES "-NOTFOUND")
    message(STATUS "Leaving out examples/${name}: it needs ${needs}")
    return()
  endif()
  set(program ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(
    OUTPUT ${program}
    COMMAND ${AD_CLANG} -O2 -fplugin=$<TARGET_FILE:ad> ${CMAKE_CURRENT_SOURCE_DIR}/${name}/${source}
            ${ARGN} -lm -MD -MF ${program}.d -o ${program}
    DEPENDS ${name}/${source} ad ad-core ad-clang
    DEPFILE ${program}.d)
  add_custom_target(example-${name} DEPENDS ${program})
  add_dependencies(examples example-${name})
endfunction()

find_library(AD_CVODE sundials_cvode)
find_library(AD_CVODE_KLU sundials_sunlinsolklu)
find_library(AD_FFTW fftw3)
find_library(AD_GSL gsl)
find_library(AD_IPOPT ipopt)
find_library(AD_NLOPT nlopt)
find_library(AD_UMFPACK umfpack)
find_library(AD_ZLIB z)
find_path(AD_CVODE_HEADERS cvode/cvode.h)
find_path(AD_IPOPT_HEADERS coin/IpStdCInterface.h)
find_path(AD_KLU_HEADERS klu.h PATH_SUFFIXES suitesparse)

add_example(brusselator solve.c "SUNDIALS 6 with KLU (Debian: libsundials-dev)"
  -I${AD_CVODE_HEADERS} -I${AD_KLU_HEADERS} ${AD_CVODE} ${AD_CVODE_KLU})
add_example(decay fit.c "GSL (Debian: libgsl-dev)" ${AD_GSL} -lgslcblas)
add_example(heatsink design.c "UMFPACK (Debian: libsuitesparse-dev)" ${AD_UMFPACK})
add_example(implicit implicit.c "")
add_example(pendulum swing.c "Ipopt 3.11 (Debian: coinor-libipopt-dev)" -I${AD_IPOPT_HEADERS} ${AD_IPOPT})
add_example(pinene fit.c "NLopt (Debian: libnlopt-dev)" ${AD_NLOPT})
add_example(pinn train.c "")
add_example(robertson solve.c "SUNDIALS 6 (Debian: libsundials-dev)" -I${AD_CVODE_HEADERS} ${AD_CVODE})
add_example(vortices recover.c "FFTW (Debian: libfftw3-dev)" ${AD_FFTW})

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(AD_MPI QUIET mpi-c)
endif()
if(NOT AD_MPI_FOUND)
  set(AD_MPI_LDFLAGS mpi-NOTFOUND)
endif()
if(EXISTS ${LLVM_LIBRARY_DIR}/libomp.so)
  set(threads -fopenmp)
endif()
add_example(heat recover.c "MPI (Debian: libopenmpi-dev)" ${threads} ${AD_MPI_CFLAGS} ${AD_MPI_LDFLAGS})

if(TARGET adrt)
  add_example(lenet train.c "zlib (Debian: zlib1g-dev)" $<TARGET_FILE:adrt> ${AD_ZLIB})
else()
  message(STATUS "Leaving out examples/lenet: it needs libadrt")
endif()
