"""`python -m patchwarden`"""

import sys

from patchwarden.cli.main import main

sys.exit(main())
