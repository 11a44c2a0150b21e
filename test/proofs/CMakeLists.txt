find_path(Z3_INCLUDE_DIR z3++.h REQUIRED)
find_library(Z3_LIBRARY z3 REQUIRED)

add_library(WaiopsProver STATIC Arithmetic.cpp Lemmas.cpp Prover.cpp Rules.cpp)
target_include_directories(WaiopsProver SYSTEM PUBLIC ${Z3_INCLUDE_DIR})
target_link_libraries(WaiopsProver PUBLIC WaiopsOps ${Z3_LIBRARY})
target_compile_options(WaiopsProver PRIVATE -O0) # the time goes to the solver

waiops_add_unit_test(waiops-rule-proofs
  SOURCES BoundProofs.cpp GeometryProofs.cpp RoundingProofs.cpp
  LIBS WaiopsProver)

add_library(WaiopsLoweredKernel STATIC LoweredKernel.cpp)
target_link_libraries(WaiopsLoweredKernel PUBLIC WaiopsProver PRIVATE WaiopsGraph WaiopsLowering)
waiops_use_mlir(WaiopsLoweredKernel)

waiops_add_unit_test(waiops-lowering-proofs
  SOURCES KernelProofs.cpp PlanProofs.cpp
  LIBS WaiopsLoweredKernel)
