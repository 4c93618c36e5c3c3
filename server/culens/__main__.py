import os
import sys

from culens.cli.main import main

# `python -m` puts the working folder on the module path, and nothing from a workspace may be imported.
sys.path[:] = [entry for entry in sys.path if entry not in ("", os.getcwd())]
main()
