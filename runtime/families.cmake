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

# ad_list_bitcode(KIND MACHINE NAME STEM FILE...): a line for KIND.def, which the plugin includes.
function(ad_list_bitcode kind machine name stem)
  string(TOUPPER ${machine} constant)
  set_property(GLOBAL APPEND PROPERTY AD_${kind}_FILES ${ARGN})
  set_property(GLOBAL APPEND_STRING PROPERTY AD_${kind}_LINES
               "BITCODE(MACHINE_${constant}, ${name}_${machine}, \"${stem}\")\n")
endfunction()

# ad_add_family(NAME SOURCE [FLAG...]): one C file of rules for library calls. Its list of symbols
# tells the plugin which calls those are. Families that cover one name are tried in this order.
function(ad_add_family name source)
  foreach(machine IN LISTS AD_MACHINES)
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name}.${machine})
    ad_compile_bitcode(${stem}.bc ${source} ${AD_FLAGS_FOR_${machine}} ${ARGN})
    add_custom_command(
      OUTPUT ${stem}.symbols
      COMMAND ${AD_LLVM_NM} --defined-only --just-symbol-name ${stem}.bc | grep __ad_rule_ > ${stem}.symbols
      DEPENDS ${stem}.bc)
    list(APPEND ${name}_symbols ${stem}.symbols)
    ad_list_bitcode(families ${machine} family_${name} ${stem} ${stem}.bc ${stem}.symbols)
  endforeach()
  add_custom_target(ad-family-${name} DEPENDS ${${name}_symbols})
  add_dependencies(ad-core ad-family-${name})
endfunction()
