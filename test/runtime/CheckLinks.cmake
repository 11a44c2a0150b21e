# Fails unless PROGRAM needs only the C and C++ libraries, and holds nothing of LLVM or MLIR.
execute_process(COMMAND ${READELF} --dynamic --syms --wide ${PROGRAM} OUTPUT_VARIABLE listing
                COMMAND_ERROR_IS_FATAL ANY)
if(NOT listing MATCHES "waiops_session_submit")
  message(FATAL_ERROR "${PROGRAM} does not hold the runtime")
endif()
string(REGEX MATCHALL "Shared library: .[A-Za-z0-9_+-]+" needed "${listing}")
list(FILTER needed EXCLUDE REGEX ": .(lib(c|m|dl|pthread|resolv|gcc_s|stdc[+][+])|ld-.*)$")
if(needed OR listing MATCHES "_ZN4(llvm|mlir)")
  message(FATAL_ERROR "the runtime links too much: ${needed} ${CMAKE_MATCH_0}")
endif()
