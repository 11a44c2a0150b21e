add_subdirectory(coder)
add_subdirectory(program)

# The programs look for their model here.
set(share ${PROJECT_BINARY_DIR}/share/waiops-codec)
file(MAKE_DIRECTORY ${share}/bundles)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/model ${share}/model SYMBOLIC)

# What a product ships beside waiops-codec-run. The runtime takes the best target that a machine has.
set(WAIOPS_CODEC_TARGETS "vulkan-matrix,vulkan-dot,x86-64-vnni,x86-64-avx2,x86-64" CACHE STRING
    "The targets of the example codec's bundles")
configure_file(model/tables.bin ${share}/bundles COPYONLY)
foreach(network analysis hyper_analysis hyper_synthesis synthesis)
  set(graph ${CMAKE_CURRENT_SOURCE_DIR}/model/${network}.wai)
  set(bundle ${share}/bundles/${network}.waib)
  add_custom_command(
    OUTPUT ${bundle}
    COMMAND waiops-translate ${graph} --emit-bundle --target ${WAIOPS_CODEC_TARGETS} -o ${bundle}
    DEPENDS waiops-translate ${graph}
    VERBATIM)
  list(APPEND bundles ${bundle})
endforeach()
add_custom_target(codec-bundles ALL DEPENDS ${bundles})
