"""`eventscout expand`, from a checkout: python scripts/project_labels.py SEEDS POOL"""

import sys

from ls_backend.cli.main import main

if __name__ == "__main__":
    sys.argv.insert(1, "expand")
    main()
