# Finds MLIR, and defines waiops_use_mlir() for the targets that include it.

find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

add_library(WaiopsMlir INTERFACE)
target_include_directories(WaiopsMlir SYSTEM INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(WaiopsMlir INTERFACE MLIR LLVM)

# Code that drives MLIR spends its time inside libMLIR, so it is built for a short compile.
function(_waiops_mlir_options target)
  target_link_libraries(${target} PUBLIC WaiopsMlir)
  target_compile_options(${target} PRIVATE -O1 -Wno-unused-parameter
                         $<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>)
endfunction()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/MlirHeaders.cpp CONTENT "")
add_library(WaiopsMlirHeaders OBJECT ${PROJECT_BINARY_DIR}/MlirHeaders.cpp)
_waiops_mlir_options(WaiopsMlirHeaders)
target_precompile_headers(WaiopsMlirHeaders PRIVATE
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>
  <mlir/Bytecode/BytecodeOpInterface.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h>
  <mlir/IR/DialectImplementation.h>
  <mlir/IR/DialectResourceBlobManager.h>
  <mlir/IR/IRMapping.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>)

# waiops_use_mlir(TARGET [HEADERS <header>...])
# Links MLIR and precompiles its headers: the common set, or HEADERS for a target that needs others.
function(waiops_use_mlir target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" HEADERS)
  _waiops_mlir_options(${target})
  get_target_property(type ${target} TYPE)
  if(arg_HEADERS)
    target_precompile_headers(${target} PRIVATE ${arg_HEADERS})
  elseif(NOT type STREQUAL "EXECUTABLE") # executables are compiled as PIE, which the header is not
    target_precompile_headers(${target} REUSE_FROM WaiopsMlirHeaders)
  endif()
endfunction()
