# `cmake --build BUILD --target examples` builds the programs whose libraries are installed.
add_custom_target(examples)

function(add_example name source)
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

add_example(implicit implicit.c)
add_example(pinn train.c)

find_library(AD_NLOPT nlopt)
if(AD_NLOPT)
  add_example(pinene fit.c ${AD_NLOPT})
else()
  message(STATUS "Leaving out examples/pinene: it needs NLopt (Debian: libnlopt-dev)")
endif()

find_path(AD_CVODE_HEADERS cvode/cvode.h)
find_library(AD_CVODE sundials_cvode)
if(AD_CVODE_HEADERS AND AD_CVODE)
  add_example(robertson solve.c -I${AD_CVODE_HEADERS} ${AD_CVODE})
else()
  message(STATUS "Leaving out examples/robertson: it needs SUNDIALS 6 (Debian: libsundials-dev)")
endif()

find_library(AD_GSL gsl)
if(AD_GSL)
  add_example(decay fit.c ${AD_GSL} -lgslcblas)
else()
  message(STATUS "Leaving out examples/decay: it needs GSL (Debian: libgsl-dev)")
endif()

find_library(AD_FFTW fftw3)
if(AD_FFTW)
  add_example(vortices recover.c ${AD_FFTW})
else()
  message(STATUS "Leaving out examples/vortices: it needs FFTW (Debian: libfftw3-dev)")
endif()

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(AD_MPI QUIET mpi-c)
endif()
if(AD_MPI_FOUND)
  if(EXISTS ${LLVM_LIBRARY_DIR}/libomp.so)
    set(threads -fopenmp)
  endif()
  add_example(heat recover.c ${threads} ${AD_MPI_CFLAGS} ${AD_MPI_LDFLAGS})
else()
  message(STATUS "Leaving out examples/heat: it needs MPI (Debian: libopenmpi-dev)")
endif()

find_library(AD_ZLIB z)
if(TARGET adrt AND AD_ZLIB)
  add_example(lenet train.c $<TARGET_FILE:adrt> ${AD_ZLIB})
  add_dependencies(example-lenet adrt)
else()
  message(STATUS "Leaving out examples/lenet: it needs libadrt and zlib (Debian: zlib1g-dev)")
endif()
