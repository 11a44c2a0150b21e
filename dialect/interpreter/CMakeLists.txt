add_library(WaiopsInterpreter STATIC Evaluate.cpp EvaluateChecked.cpp Interpreter.cpp Lifetimes.cpp)
target_link_libraries(WaiopsInterpreter PUBLIC WaiopsGraph)
