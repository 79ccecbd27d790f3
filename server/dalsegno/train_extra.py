"""How to install the `train` extra."""

import sys


def install_hint() -> str:
    """Names this interpreter, since the `pip` on the PATH may belong to another."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f'In the dalsegno folder, run: {python} -m pip install ".[train]"'
