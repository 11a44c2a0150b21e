include_directories(SYSTEM ${MLIR_INCLUDE_DIRS}) # where mlir_tablegen looks

set(LLVM_TARGET_DEFINITIONS Dialect.td)
mlir_tablegen(Dialect.h.inc -gen-dialect-decls -dialect=waiops)
mlir_tablegen(Dialect.cpp.inc -gen-dialect-defs -dialect=waiops)
mlir_tablegen(Types.h.inc -gen-typedef-decls -typedefs-dialect=waiops)
mlir_tablegen(Types.cpp.inc -gen-typedef-defs -typedefs-dialect=waiops)
mlir_tablegen(Attributes.h.inc -gen-attrdef-decls -attrdefs-dialect=waiops)
mlir_tablegen(Attributes.cpp.inc -gen-attrdef-defs -attrdefs-dialect=waiops)
foreach(name GraphOps KernelOps Operators)
  set(LLVM_TARGET_DEFINITIONS ${name}.td)
  mlir_tablegen(${name}.h.inc -gen-op-decls)
  mlir_tablegen(${name}.cpp.inc -gen-op-defs)
endforeach()
set(LLVM_TARGET_DEFINITIONS Reference.td)
mlir_tablegen(Reference.md -gen-op-doc)
add_public_tablegen_target(WaiopsIrIncludes)

add_library(WaiopsIr STATIC
  CertifyPass.cpp
  Diagnostics.cpp
  Dialect.cpp
  FieldAttributes.cpp
  GraphOps.cpp
  KernelOps.cpp
  ListingConversion.cpp
  Operators.cpp
  Rules.cpp)
add_dependencies(WaiopsIr WaiopsIrIncludes)
target_link_libraries(WaiopsIr PUBLIC WaiopsCheck)
waiops_use_mlir(WaiopsIr)

# docs/operators.md is committed, and a test holds it to this one.
add_custom_command(
  OUTPUT operators.md
  COMMAND ${CMAKE_COMMAND} -DINPUT=Reference.md -DOUTPUT=operators.md
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Reference.cmake
  DEPENDS WaiopsIrIncludes ${CMAKE_CURRENT_BINARY_DIR}/Reference.md Reference.cmake
          ReferenceIntroduction.md)
add_custom_target(WaiopsOperatorReference ALL DEPENDS operators.md)
add_custom_target(update-operator-reference
  COMMAND ${CMAKE_COMMAND} -E copy operators.md ${PROJECT_SOURCE_DIR}/docs/operators.md
  DEPENDS WaiopsOperatorReference)
