"""pymfe's side of metafeatures.py. It runs in an environment of its own, and answers in JSON.

python pymfe_peer.py FILE GROUPS MEASURES
"""

import json
import sys
import time
import warnings

import pandas as pd
from pymfe.mfe import MFE

warnings.simplefilter("ignore")
path, groups, wanted = sys.argv[1], sys.argv[2].split(","), set(sys.argv[3].split(","))
frame = pd.read_csv(path, keep_default_na=False, float_precision="round_trip")
y = frame.pop(frame.columns[-1]).to_numpy(dtype=str)
categorical = [at for at, name in enumerate(frame) if not pd.api.types.is_numeric_dtype(frame[name])]
X = frame.to_numpy(dtype=object if categorical else float)
measures = [name for name in MFE.valid_metafeatures(groups) if name in wanted]

began = time.perf_counter()
extractor = MFE(groups, measures, summary=("mean", "sd", "min", "max"), random_state=0)
names, values = extractor.fit(X, y, cat_cols=categorical).extract()
seconds = time.perf_counter() - began
json.dump({"seconds": seconds, "values": dict(zip(names, map(float, values), strict=True))}, sys.stdout)
