import sys

from gramtune.cli import main

sys.exit(main())
