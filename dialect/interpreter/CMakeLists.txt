add_library(WaiopsInterpreter STATIC
  Effort.cpp Evaluate.cpp EvaluateChecked.cpp Interpreter.cpp Lifetimes.cpp)
target_link_libraries(WaiopsInterpreter PUBLIC WaiopsGraph)
