"""CMake, evaluated and never run. `system` is the way in."""
