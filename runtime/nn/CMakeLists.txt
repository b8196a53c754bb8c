# The rules of <ad/nn.h> are part of the plugin. Its kernels are libadrt.
ad_add_family(nn rules.c)

find_library(AD_NN_BLAS NAMES openblas blas)
find_package(OpenMP QUIET COMPONENTS C)
if(NOT AD_NN_BLAS OR NOT OpenMP_C_FOUND)
  message(STATUS "Leaving out libadrt: it needs BLAS and OpenMP (Debian: libopenblas-dev)")
  return()
endif()

add_library(adrt SHARED buffers.c device.c failure.c kernels.c layers.c plan.c shapes.c
                        host/double.c host/float.c host/host.c)
target_compile_options(adrt PRIVATE -O3 -fno-math-errno -fno-trapping-math -ffp-contract=fast)
target_link_libraries(adrt PRIVATE ${AD_NN_BLAS} OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)
# With its path for a name, `-LBUILD -ladrt` needs no run-time search path. Threads that end run its code.
set_target_properties(adrt PROPERTIES NO_SONAME ON)
target_link_options(adrt PRIVATE LINKER:-soname,${PROJECT_BINARY_DIR}/libadrt.so LINKER:-z,nodelete)

# The same under a plain name, for ad::nn and for installation.
add_library(adrt-movable SHARED $<TARGET_OBJECTS:adrt>)
add_dependencies(adrt-movable adrt)
set_target_properties(adrt-movable PROPERTIES OUTPUT_NAME adrt LINKER_LANGUAGE C
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(adrt-movable PRIVATE $<TARGET_PROPERTY:adrt,LINK_LIBRARIES>)
target_link_options(adrt-movable PRIVATE LINKER:-z,nodelete)

add_subdirectory(cuda)

find_path(AD_ONEDNN_HEADERS oneapi/dnnl/dnnl_version.h)
find_library(AD_ONEDNN dnnl)
if(AD_ONEDNN_HEADERS)
  file(STRINGS ${AD_ONEDNN_HEADERS}/oneapi/dnnl/dnnl_version.h is_known REGEX "DNNL_VERSION_MAJOR +[23]$")
endif()
if(AD_ONEDNN AND is_known)
  target_sources(adrt PRIVATE host/onednn.c host/operations.c host/primitives.c)
  target_compile_definitions(adrt PRIVATE AD_ONEDNN)
  target_include_directories(adrt SYSTEM PRIVATE ${AD_ONEDNN_HEADERS})
  target_link_libraries(adrt PRIVATE ${AD_ONEDNN})
else()
  message(STATUS "libadrt will run float on BLAS: it did not find oneDNN 2 or 3 (Debian: libdnnl-dev)")
endif()
