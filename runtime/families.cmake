# Bitcode for the plugin to carry. It is left unoptimised, since models and rules are differentiated,
# and the rest is optimised with the program that it is added to.

# ad_compile_bitcode(OUTPUT SOURCE [FLAG...])
function(ad_compile_bitcode output source)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${AD_CLANG} -std=gnu11 -O2 -Xclang -disable-llvm-passes -fno-math-errno -fno-builtin -fPIC
            -Wall -Wextra $<$<BOOL:${AD_WERROR}>:-Werror> -I${PROJECT_SOURCE_DIR}
            -I${PROJECT_SOURCE_DIR}/runtime/include ${ARGN} -emit-llvm -MD -MF ${output}.d
            -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output}
    DEPENDS ${source}
    DEPFILE ${output}.d
    COMMAND_EXPAND_LISTS)
endfunction()

# ad_add_family(NAME SOURCE [FLAG...]): one C file of rules for library calls. Its list of symbols
# tells the plugin which calls those are. Families that cover one name are tried in this order.
function(ad_add_family name source)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  ad_compile_bitcode(${stem}.bc ${source} ${ARGN})
  add_custom_command(
    OUTPUT ${stem}.symbols
    COMMAND ${AD_LLVM_NM} --defined-only --just-symbol-name ${stem}.bc | grep __ad_rule_ > ${stem}.symbols
    DEPENDS ${stem}.bc)
  add_custom_target(ad-family-${name} DEPENDS ${stem}.symbols)
  add_dependencies(ad-core ad-family-${name})
  set_property(GLOBAL APPEND PROPERTY AD_FAMILY_FILES ${stem}.bc ${stem}.symbols)
  set_property(GLOBAL APPEND_STRING PROPERTY AD_FAMILY_LINES "FAMILY(family_${name}, \"${stem}\")\n")
endfunction()
