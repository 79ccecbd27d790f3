"""Prints MSAF's CPU seconds for each track, after a warm-up on the first argument.

speed.py runs this with the Python of an environment of its own:

    pip install msaf==0.1.80 numpy==1.23.5 scipy==1.11.4 librosa==0.10.2.post1 \\
        scikit-learn==1.3.2 mir_eval==0.7 jams==0.3.4 "setuptools<80"
    pip uninstall enum34
"""

import contextlib
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import msaf


def cpu_s(track: Path) -> float:
    """Structural features for boundaries and 2D Fourier magnitudes for labels."""
    # MSAF saves its features beside the audio's folder, and would reuse them on a second run.
    with TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        Path("audio").mkdir()
        copy = shutil.copy(track, Path("audio").resolve())
        started = time.process_time()
        msaf.process(copy, boundaries_id="sf", labels_id="fmc2d")
        return time.process_time() - started


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        seconds = [cpu_s(Path(argument).resolve()) for argument in sys.argv[1:]]
    print(*seconds[1:])
