file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(ad-clang MODULE ${sources})
target_link_libraries(ad-clang PRIVATE ad-core ${AD_CLANG_LIBRARY} LLVM ${CMAKE_DL_LIBS})
# GCC sees a null `this` in RecursiveASTVisitor, on a path that is never taken.
set_source_files_properties(action.cpp PROPERTIES COMPILE_OPTIONS -Wno-nonnull)

add_library(ad MODULE ../loader.c)
target_link_libraries(ad PRIVATE ${CMAKE_DL_LIBS})

# The loader carries a digest of its parts, since ccache and build tools look at it alone.
set(digest ${CMAKE_CURRENT_BINARY_DIR}/parts.sha1)
add_custom_command(OUTPUT ${digest} DEPENDS ad-core ad-clang WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
                   COMMAND ${CMAKE_COMMAND} -E sha1sum libad-core.so libad-clang.so > ${digest})
set_source_files_properties(../loader.c PROPERTIES
  COMPILE_DEFINITIONS AD_PARTS_DIGEST="${digest}" OBJECT_DEPENDS ${digest})

# The rules of MPI are carried as source, since they are compiled against the user's <mpi.h>.
file(GLOB mpi_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/mpi/*)
list(APPEND mpi_sources ${PROJECT_SOURCE_DIR}/runtime/failure.h ${PROJECT_SOURCE_DIR}/runtime/budget/outside.h
     ${PROJECT_SOURCE_DIR}/runtime/far.h ${PROJECT_SOURCE_DIR}/runtime/handles.h ${PROJECT_SOURCE_DIR}/runtime/loans.inc
     ${PROJECT_SOURCE_DIR}/runtime/include/ad.h ${PROJECT_SOURCE_DIR}/runtime/include/ad/rules.h)
foreach(source IN LISTS mpi_sources)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
  string(APPEND mpi_lines "SOURCE(\"${name}\", \"${source}\")\n")
endforeach()
file(CONFIGURE OUTPUT mpi_sources.def CONTENT "${mpi_lines}")
set_source_files_properties(mpi_sources.c PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR} OBJECT_DEPENDS "${mpi_sources}")
