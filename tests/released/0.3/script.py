import numpy as np

peak = np.array([np.argmax(row) for row in x])
warm = x > 0
wrapped = counts[:3] * 2
