"""CMake's commands, one module a family. Each lists its own in `COMMANDS`, and `table` joins them."""
