"""`python -m orangecontrib.credal score MODEL DATA -o ANSWERS.csv`"""

import signal
import sys

from .command.main import main

if __name__ == "__main__":
    # A job that is stopped then removes its draft, as it does after any error.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    sys.exit(main())
