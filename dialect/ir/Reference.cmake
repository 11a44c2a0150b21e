# Writes the operator reference OUTPUT from what mlir-tblgen generated in INPUT, less the lines that
# are the same for every operator.

file(READ ${INPUT} text)
string(REGEX REPLACE "^<!--[^\n]*\n+" "" text "${text}")
string(REGEX REPLACE "\n(Traits|Interfaces|Effects): [^\n]*\n" "" text "${text}")
string(REGEX REPLACE "Syntax:\n\n```\n[^\n]*functional-type[^\n]*\n```\n\n" "" text "${text}")
string(REGEX REPLACE "<tr><td><code>(names|index|positions)</code>[^\n]*\n" "" text "${text}")
string(REGEX REPLACE "#### Attributes:\n\n<table>\n[^\n]*\n</table>\n\n" "" text "${text}")
string(REGEX REPLACE "#### Results:\n\n[^\n]*\n[^\n]*\n[|] `result`[^\n]*\n" "" text "${text}")
string(REGEX REPLACE "### (`[^`]*`) [^\n]*" "## \\1" text "${text}")
string(REPLACE "Syntax:\n\n```\n" "Syntax:\n\n```text\n" text "${text}")
string(REPLACE "#### " "### " text "${text}")
string(REGEX REPLACE "\n\n+" "\n\n" text "${text}")
string(STRIP "${text}" text)

file(READ ${CMAKE_CURRENT_LIST_DIR}/ReferenceIntroduction.md introduction)
file(WRITE ${OUTPUT} "<!-- Generated from dialect/ir by `ninja -C build update-operator-reference`. -->
${introduction}
${text}
")
