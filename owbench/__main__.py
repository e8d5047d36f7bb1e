import sys

from owbench.cli import main

sys.exit(main())
