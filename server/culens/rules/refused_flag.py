"""The compiler refuses an option or its value, for a reason that no other rule covers.

Level: error; info in a comment, and for an empty value that the user may be meant to give.

- An option that nvcc does not have, where it is not forwarded to the host compiler: under FindCUDA, in a custom
  command or in a comment. Where it is forwarded, only a near-miss of one of nvcc's own counts.
- A value that the option does not take, such as `-Os`, `-rdc=ON` or `-Werror=return-type`, or none where one is needed.
- An option of nvcc that is given to clang.

Unknown options and lists of values are judged for CUDA 12.0 to 13.0 only. A value with a part that only a configure
can tell is never refused. A flag from `-D`, from the environment or from a computed string is reported at a target that
it breaks, by this rule and by the others.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " --use-fast-math")
add_library(kernels kernel.cu)
```

The fix respells a near-miss. For the rest, the message says what the option takes.

```cmake
string(APPEND CMAKE_CUDA_FLAGS " --use_fast_math")
add_library(kernels kernel.cu)
```
"""

from collections.abc import Iterable

from culens.model.finding import Finding
from culens.queries.snapshot import Snapshot

NAME = "refused-flag"


def check(snapshot: Snapshot) -> Iterable[Finding]:
    """It words nothing itself: the registry adds the refusals of its kind, as it does for the other rules."""
    return ()
