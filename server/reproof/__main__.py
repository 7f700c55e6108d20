import os
import sys

if __name__ == "__main__":
    # `python -m` puts the current folder first on the import path, and that may be the project to be scanned.
    if not sys.flags.safe_path and sys.path[0] == os.getcwd():
        del sys.path[0]

    from reproof.cli.main import program

    program()
