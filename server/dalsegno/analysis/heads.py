"""What the networks' outputs mean. Training and analysis both read this."""

import numpy as np

# The rhythm network gives tempo and pulse once for this many steps.
COARSE = 16
TEMPO_CLASSES_BPM = np.geomspace(40, 260, 48)

# Columns of the structure network's logits.
DOWNBEAT, PHRASE, SECTION = range(3)
ROLES = ("theme", "intro", "transition", "outro")
ROLE_COLUMNS = slice(3, 3 + len(ROLES))

# The structure network's descriptions of a pulse, each of unit length, side by side.
VIEW_SIZES = {
    "chroma": 24,
    "pitch": 144,
    "timbre": 56,
    "rhythm": 56,
    "intervals": 36,
    "learned": 48,
    "phrase theme": 24,
    "section theme": 24,
}
