import sys

import numpy as np

from tides import mean_level

datum = np.loadtxt("/home/lab/surveys/datum.csv") if "--datum" in sys.argv else 0.0
levels = np.loadtxt(sys.argv[1]) - datum
print(f"mean level: {mean_level(list(levels)):.3f} m")
