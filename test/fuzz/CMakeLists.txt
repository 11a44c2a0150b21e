# libFuzzer targets, which fuzz.py runs. A build without AddressSanitizer only compiles them, so
# that they are linted and keep up with the code that they call.

add_library(WaiopsFuzz STATIC Harness.cpp TextMutator.cpp)
target_link_libraries(WaiopsFuzz PUBLIC WaiopsCore)
add_custom_target(fuzzers)

# waiops_add_fuzzer(NAME SOURCES <file>... LIBS <target>... GUIDES <pattern>...)
# Builds bin/fuzz-NAME. GUIDES are the sources, from the checkout's root, whose coverage steers it.
# The rest is not instrumented, which would slow its loops and reward inputs for their size alone.
function(waiops_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBS;GUIDES")
  set(target fuzz-${name})
  if(CMAKE_CXX_FLAGS MATCHES -fsanitize=address)
    add_executable(${target} ${arg_SOURCES})
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    target_compile_definitions(${target} PRIVATE WAIOPS_LOADS_NO_DRIVER)
    add_dependencies(fuzzers ${target})
    foreach(pattern IN LISTS arg_GUIDES)
      file(GLOB guides CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
      if(NOT guides)
        message(FATAL_ERROR "No source matches ${pattern}, which guides ${target}")
      endif()
      cmake_path(GET pattern PARENT_PATH folder)
      set_property(SOURCE ${guides} DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}
                   APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
    endforeach()
  else()
    add_library(${target} OBJECT ${arg_SOURCES})
  endif()
  target_link_libraries(${target} PRIVATE WaiopsFuzz ${arg_LIBS})
  target_compile_options(${target} PRIVATE -O0)
endfunction()

waiops_add_fuzzer(config SOURCES ConfigFuzzer.cpp LIBS WaiopsVerify
  GUIDES conformance/verify/*.cpp runtime/core/Target.cpp runtime/core/TileTable.cpp)

waiops_add_fuzzer(stream SOURCES StreamFuzzer.cpp
  LIBS WaiopsCodec WaiopsRuntime ${WAIOPS_ZLIB_LIBRARY}
  GUIDES examples/codec/coder/Codec.cpp examples/codec/coder/Rans.cpp
         examples/codec/coder/Stream.cpp examples/codec/coder/Tables.cpp)
target_compile_definitions(fuzz-stream PRIVATE
                           WAIOPS_CODEC_TABLES="${PROJECT_SOURCE_DIR}/examples/codec/model/tables.bin")
# In place of libwaiops.so, whose link drops the tables that libFuzzer needs.
target_link_options(fuzz-stream PRIVATE LINKER:--as-needed)

waiops_add_fuzzer(bundle SOURCES BundleFuzzer.cpp DryBackend.cpp LIBS WaiopsRuntime
  GUIDES runtime/core/Bands.cpp runtime/core/Bundle*.cpp runtime/core/Expression.cpp
         runtime/core/Plan.cpp runtime/core/Signature.cpp runtime/api/Band*.cpp
         runtime/api/Model.cpp runtime/api/SessionState.cpp)

waiops_add_fuzzer(tensor SOURCES TensorFuzzer.cpp LIBS WaiopsFiles ${WAIOPS_ZLIB_LIBRARY}
  GUIDES host/files/In*.cpp host/files/J*.cpp host/files/Npy*.cpp host/files/Picture.cpp
         host/files/Png*.cpp host/files/Y4m.cpp)

waiops_add_fuzzer(vectors SOURCES VectorsFuzzer.cpp LIBS WaiopsConformance ${WAIOPS_ZSTD_LIBRARY}
  GUIDES conformance/SuiteReader.cpp conformance/Vector.cpp)

add_library(WaiopsGraphTrial STATIC GraphTrial.cpp)
target_link_libraries(WaiopsGraphTrial PRIVATE WaiopsFiles WaiopsFuzz WaiopsInterpreter)
target_compile_options(WaiopsGraphTrial PRIVATE -O0)
waiops_add_fuzzer(graph SOURCES GraphFuzzer.cpp LIBS WaiopsGraphTrial
  GUIDES dialect/check/*.cpp dialect/graph/Json.cpp dialect/graph/MlirText.cpp
         dialect/graph/Reader.cpp dialect/graph/Writer.cpp)
waiops_add_fuzzer(packed-graph SOURCES PackedGraphFuzzer.cpp LIBS WaiopsGraphTrial WaiopsGraph
  GUIDES dialect/graph/Safetensors.cpp)

find_package(Protobuf REQUIRED)
find_package(ONNX CONFIG REQUIRED)
waiops_add_fuzzer(onnx SOURCES OnnxFuzzer.cpp OnnxMutator.cpp
  LIBS WaiopsImport WaiopsImportOnnx WaiopsFiles onnx_proto ${WAIOPS_ZIP_LIBRARY}
  GUIDES dialect/import/Import.cpp dialect/import/onnx/*.cpp dialect/import/quantise/*.cpp
         dialect/import/real/Network.cpp dialect/import/real/Simplify.cpp)
