"""The `affectnet` command, leaving its peak GPU memory in the file that the first argument names."""

import json
import sys
from pathlib import Path

from affectnet.cli.main import main

if __name__ == "__main__":
    file = Path(sys.argv.pop(1))
    try:
        main()
    finally:
        file.write_text(json.dumps(sys.modules["torch"].cuda.max_memory_reserved() / 1e9))
