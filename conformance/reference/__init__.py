"""SPEC.md in Python's unbounded integers. It shares no code with the compiler. Internal."""
