# The installed tree, whose files name each other by relative paths alone, and its packages.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(staging ${PROJECT_BINARY_DIR}/install)
set(plugin_folder ${CMAKE_INSTALL_LIBDIR}/ad)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ad)
get_property(interfaces GLOBAL PROPERTY AD_INTERFACES)

# The plugin has a copy of the headers to itself, since it puts their whole folder on the search path.
# The link lets `-fplugin=libad.so` find it wherever the dynamic loader looks.
set_target_properties(ad PROPERTIES EXPORT_NAME plugin)
install(TARGETS ad EXPORT ad-targets DESTINATION ${plugin_folder})
install(TARGETS ad-core ad-clang DESTINATION ${plugin_folder})
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ DESTINATION ${plugin_folder}/include)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE)
file(MAKE_DIRECTORY ${staging})
file(CREATE_LINK ad/libad.so ${staging}/libad.so SYMBOLIC)
install(FILES ${staging}/libad.so TYPE LIB)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/libad)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/libad)

if(TARGET adrt)
  install(TARGETS adrt-movable EXPORT ad-targets)
endif()
if(TARGET adrt-cuda)
  install(TARGETS adrt-cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

# For CMake.
list(TRANSFORM interfaces PREPEND ad-use- OUTPUT_VARIABLE targets)
install(TARGETS ${targets} EXPORT ad-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT ad-targets NAMESPACE ad:: DESTINATION ${cmake_folder})
configure_file(cmake/ad-config.cmake.in ${staging}/ad-config.cmake @ONLY)
write_basic_package_version_file(${staging}/ad-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${staging}/ad-config.cmake ${staging}/ad-config-version.cmake cmake/ad-compiler.cmake
        DESTINATION ${cmake_folder})

# For pkg-config.
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(interface IN LISTS interfaces)
  string(REGEX REPLACE "^ad-ad$" ad module ad-${interface})
  configure_file(cmake/${module}.pc.in ${staging}/${module}.pc @ONLY)
  install(FILES ${staging}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

# The packages for two versions of LLVM hold the same files, so each replaces the other.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME libad-llvm${LLVM_VERSION_MAJOR})
set(CPACK_PACKAGE_FILE_NAME ${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The libad maintainers")
set(CPACK_PACKAGE_DESCRIPTION "A plugin for clang ${LLVM_VERSION_MAJOR} that compiles the derivatives of a function.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${LLVM_VERSION_MAJOR}, lld-${LLVM_VERSION_MAJOR}, libllvm${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
foreach(relation PROVIDES CONFLICTS REPLACES)
  set(CPACK_DEBIAN_PACKAGE_${relation} libad)
endforeach()
include(CPack)
