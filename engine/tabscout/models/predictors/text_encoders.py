"""Reads text encoders from a model file, and checks them before they are used."""

from typing import Any

import numpy as np

from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.preparing.text_encoder import BITS, MAX_LENGTH, TextEncoder


def text_encoders_from_plain(plain: Any, layout: FeatureLayout) -> dict[str, TextEncoder]:
    """Damage raises TypeError or ValueError."""
    encoders = {name: TextEncoder(**fields) for name, fields in plain.items()}
    for name, encoder in encoders.items():
        terms, matrices = encoder.terms, (encoder.idf[:, None], encoder.components, encoder.scores)
        is_sound = (
            (name, "length") in layout.sources
            and encoder.max_length in range(1, MAX_LENGTH + 1)
            and type(encoder.max_length) is int
            and terms.dtype == np.intp
            and terms.ndim == 1
            and 0 <= terms.min() <= terms.max() < 2**BITS
            and all(m.dtype == np.float32 and m.shape[:-1] == terms.shape for m in matrices)
            and all(np.isfinite(matrix).all() for matrix in matrices)
            and encoder.idf.min() >= 1
        )
        if not is_sound:
            raise ValueError(f"the text encoder of {name} is damaged")
    return encoders
