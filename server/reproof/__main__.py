import sys

from reproof.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
