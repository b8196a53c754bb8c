cmake_minimum_required(VERSION 3.20)

file(STRINGS runtime/include/ad.h version REGEX "^#define AD_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(ad VERSION ${version} DESCRIPTION "Automatic differentiation of C" LANGUAGES C CXX)

string(COMPARE EQUAL ${PROJECT_SOURCE_DIR} ${CMAKE_SOURCE_DIR} AD_IS_TOP_LEVEL)
if(NOT AD_IS_TOP_LEVEL)
  include(cmake/subproject.cmake)
elseif(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
option(AD_WERROR "Treat warnings as errors" OFF)

include(cmake/llvm.cmake)
include(cmake/machines.cmake)
include(cmake/cuda.cmake)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>) # the same for every configuration
set(CMAKE_INSTALL_RPATH $ORIGIN)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

add_compile_options(-Wall -Wextra $<$<BOOL:${AD_WERROR}>:-Werror>
                    $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions> $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})

# Each folder adds its sources to the core. libad.so itself is a loader: see plugin/loader.c.
add_library(ad-core SHARED)
target_link_libraries(ad-core PRIVATE LLVM)

function(ad_add_to_core)
  foreach(folder IN LISTS ARGN)
    get_filename_component(folder ${folder} ABSOLUTE)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/loader\\.c$")
    target_sources(ad-core PRIVATE ${sources})
  endforeach()
endfunction()

set(AD_DEVICE_BITCODE ${PROJECT_BINARY_DIR}/runtime/device.bc)

add_subdirectory(runtime)
add_subdirectory(ir)
add_subdirectory(rules)
add_subdirectory(typeanalysis)
add_subdirectory(access)
add_subdirectory(activity)
add_subdirectory(plugin)
add_subdirectory(plugin/frontend)
add_subdirectory(python)
if(SKBUILD) # a wheel needs no more
  return()
endif()
add_subdirectory(test)
include(cmake/targets.cmake)
if(AD_IS_TOP_LEVEL)
  add_subdirectory(examples)
  include(cmake/install.cmake)
endif()
