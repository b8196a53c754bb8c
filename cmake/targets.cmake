# What users link to: ad::ad, ad::lto and ad::nn, in a build tree and in an installed one alike.
function(ad_add_interface name)
  add_library(ad-use-${name} INTERFACE)
  add_library(ad::${name} ALIAS ad-use-${name})
  set_target_properties(ad-use-${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY AD_INTERFACES ${name})
endfunction()

set(plugin $<TARGET_FILE:$<TARGET_NAME:ad>>)
set(compiles_with_clang
    $<OR:$<COMPILE_LANG_AND_ID:C,Clang>,$<COMPILE_LANG_AND_ID:CXX,Clang>,$<COMPILE_LANG_AND_ID:CUDA,Clang>>)
set(compiles_with_flang $<COMPILE_LANG_AND_ID:Fortran,LLVMFlang>)

# Ninja starts a user's compilation before the libraries that it depends on are linked, but waits
# for a custom target.
add_custom_target(ad-ready)
add_dependencies(ad-ready ad)

# The entry in the dependency file has objects rebuilt when the plugin changes. Clang runs no plugin
# under -E, so ccache needs the headers' folder, as editors do.
ad_add_interface(ad)
add_dependencies(ad-use-ad ad-ready)
target_compile_options(ad-use-ad INTERFACE
  $<${compiles_with_clang}:-fplugin=${plugin}> $<${compiles_with_clang}:-Xclang=-fdepfile-entry=${plugin}>
  $<${compiles_with_flang}:-fpass-plugin=${plugin}>)
target_include_directories(ad-use-ad INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_link_libraries(ad-use-ad INTERFACE m)

ad_add_interface(lto)
target_compile_options(ad-use-lto INTERFACE $<$<OR:${compiles_with_clang},${compiles_with_flang}>:-flto>)
target_link_options(ad-use-lto INTERFACE -flto -fuse-ld=lld -Wl,--load-pass-plugin=${plugin})
target_link_libraries(ad-use-lto INTERFACE ad-use-ad)

if(TARGET adrt)
  ad_add_interface(nn)
  target_link_libraries(ad-use-nn INTERFACE ad-use-ad adrt-movable)
endif()
