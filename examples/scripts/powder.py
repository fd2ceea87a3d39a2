# Powder diffraction: a radial profile of each frame of a detector, whose file is compressed with Bitshuffle.
#
#     python3 examples/recipe_data.py powder xrd.h5
#     h5crunch run examples/scripts/powder.py frames=xrd.h5:/frames gain=xrd.h5:/gain --save profiles -o rings.h5
import numpy as np

rows, columns = np.indices(gain.shape)
ring = np.hypot(rows - 0.45 * gain.shape[0], columns - 0.5 * gain.shape[1]).astype(int).ravel()
# A dead pixel has the gain 0.
pixels = np.bincount(ring, weights=(gain > 0).ravel())
profiles = np.array([np.bincount(ring, weights=(frame * gain).ravel()) for frame in frames])
profiles /= np.maximum(pixels, 1)
